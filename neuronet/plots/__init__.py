"""Figures. Each function draws on an Axes or returns a Figure."""
