"""Moments to dependence, direct coupling, significance, regression and networks."""
