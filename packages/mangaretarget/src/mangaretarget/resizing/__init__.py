"""Resize pages and books."""
