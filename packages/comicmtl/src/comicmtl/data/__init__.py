"""Labelled photos, and the synthetic panels and pages that are made from them."""
