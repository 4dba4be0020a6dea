"""Detections to clean, resampled tracks, for the robot and for training alike."""
