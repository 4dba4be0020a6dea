"""Bags and motion files, and simulated walkers."""
