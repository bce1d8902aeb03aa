"""One package for each recipe."""
