"""Measuring an avatar against real frames and simple baselines."""
