"""Metrics, comparisons, scans and experiments: what takes many runs."""

import lazy_loader

# Lets `neuronet.metrics` find its module.
__getattr__, __dir__, __all__ = lazy_loader.attach(__name__, ["metrics"])
