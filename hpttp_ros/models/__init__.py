"""The networks, the wrapper around them, and checkpoints."""
