"""A toy library, built on the shared package as the real ones are."""
