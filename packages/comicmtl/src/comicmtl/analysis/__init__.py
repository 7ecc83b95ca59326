"""From a page to its panels, text, classes and depth."""
