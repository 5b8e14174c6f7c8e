"""Machines: what they do to a network, and what a run on them costs."""
