"""Pretrained face models, and the geometry of a tracked face."""
