"""A model in other formats: `lowering` turns it into a `tree`, which each format in `registry` prints."""
