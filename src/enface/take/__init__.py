"""Synchronising and preparing recordings, and the stored take."""
