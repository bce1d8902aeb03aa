"""One backend for each kind of avatar, behind the protocols of `base`."""
