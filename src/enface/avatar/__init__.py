"""The avatar file and its animation. Nothing here imports torch."""
