"""Log files: their messages, and reading every kind of them."""
