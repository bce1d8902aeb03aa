"""The `enface` command: it parses, calls the library and shows the result."""
