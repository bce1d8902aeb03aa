"""The plate renderer: a face model composited into recorded frames. See docs/design.md."""
