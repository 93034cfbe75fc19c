"""Bayesian fits. The only code that imports PyMC and ArviZ."""
