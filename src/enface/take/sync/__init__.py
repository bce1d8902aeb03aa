"""Finding which frame of the glasses camera belongs to each frontal frame."""
