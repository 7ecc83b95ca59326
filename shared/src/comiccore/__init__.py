"""Metrics, shift-min kernels, distributed training, and page and book I/O for comics."""
