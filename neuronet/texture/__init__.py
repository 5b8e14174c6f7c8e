"""Texture segmentation: from an image to a network's biases, and back to labels."""
