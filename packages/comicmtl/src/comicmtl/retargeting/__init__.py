"""Change the shape of a panel without changing that of its characters or text."""
