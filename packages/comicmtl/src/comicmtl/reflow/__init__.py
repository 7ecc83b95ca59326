"""Lay the panels of a page out again for another screen."""
