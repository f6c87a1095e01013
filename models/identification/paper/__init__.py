"""The method of Abramson and Gore, "Associative Patterns of Web Browsing Behavior" (2013)."""
