"""The methods of Abramson and Gore, Associative Patterns of Web Browsing Behavior."""
