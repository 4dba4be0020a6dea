"""Ways to improve a prediction from what has been seen, one a file, behind `Personalization`."""
