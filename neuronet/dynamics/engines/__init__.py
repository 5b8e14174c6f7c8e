"""Engines turn a state and some sweeps into the next state. They keep nothing between calls."""
