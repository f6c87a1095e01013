"""What the API answers, as types. The OpenAPI document is made from them, and shows their docstrings."""
