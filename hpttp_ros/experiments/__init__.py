"""The paper's experiments: its data sets, its splits and its scores."""
