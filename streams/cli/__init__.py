"""The `clickprint` command line."""
