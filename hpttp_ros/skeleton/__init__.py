"""Joint layouts, and the mapping onto a model's body."""
