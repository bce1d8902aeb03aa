"""Live pictures from USB, network and serial cameras, and from files that stand in for them."""
