"""Synthetic people: a talking head and clothed shoulders, made from a seed."""
