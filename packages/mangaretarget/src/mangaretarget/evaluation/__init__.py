"""Score resizers by the protocol of the paper's Table 1."""
