"""Score the networks on labelled pages, points and photos."""
