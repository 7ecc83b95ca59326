"""Turn comics into photos with a trained translator."""
