"""Where state lives: Redis, or SQLite in a folder."""
