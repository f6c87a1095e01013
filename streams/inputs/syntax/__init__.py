"""How records are written: cutting bytes into records, and a record into named values."""
