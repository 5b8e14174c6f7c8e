"""Texture segmentation: from an image to a network's biases, and back to labels."""

import lazy_loader

__getattr__, __dir__, __all__ = lazy_loader.attach_stub(__name__, __file__)
