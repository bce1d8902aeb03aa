"""Footage without the hardware: synthetic people, and glasses views of real clips."""
