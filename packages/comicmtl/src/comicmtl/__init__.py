"""Segmentation and depth for comic panels, and page reflow for other screens."""
