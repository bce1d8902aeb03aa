"""The browser page that records, trains and goes live, and the library behind it."""
