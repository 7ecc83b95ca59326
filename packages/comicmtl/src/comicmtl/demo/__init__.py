"""`python -m comicmtl.demo DIR` draws a comic page and runs the commands on it."""
