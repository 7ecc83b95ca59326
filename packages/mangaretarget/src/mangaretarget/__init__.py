"""Resize manga so that line art scales and screentone keeps its pitch."""
