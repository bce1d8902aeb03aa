"""Turning an avatar file into frames. Nothing here imports torch."""
