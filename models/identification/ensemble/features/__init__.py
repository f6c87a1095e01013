"""From a session to its hashed features, and a user's history of them."""
