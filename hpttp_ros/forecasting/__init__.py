"""The forecaster and what it returns."""
