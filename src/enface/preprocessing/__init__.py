"""Image processing for `prepare`: border removal, stabilization and matting."""
