"""The checks of `hpttp doctor`."""
