"""The `fast` recipe: drivers, a closed-form face model and recorded plates."""
