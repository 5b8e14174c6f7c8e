"""Metrics, comparisons, scans and experiments: what takes many runs."""
