"""Making an avatar from takes."""
