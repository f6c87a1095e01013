"""What each format calls its fields, and which of its records are browsing. `registry.FORMATS` lists them all."""
