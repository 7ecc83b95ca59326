"""Webtoon panels from Korean, English and other text."""
