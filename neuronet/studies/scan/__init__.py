"""Parameter scans: a function or a study file, over a grid, in local processes or on Dask."""

import lazy_loader

# Lazy, so that a worker imports only what its function needs.
__getattr__, __dir__, __all__ = lazy_loader.attach_stub(__name__, __file__)
