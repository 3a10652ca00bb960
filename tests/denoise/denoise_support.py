"""Images with a known answer."""

import numpy as np


def phantom(shape):
    """An ellipsoid of 1 that holds a smaller one of 2, in 0."""
    axes = np.meshgrid(*[np.linspace(-1, 1, count) for count in shape], indexing="ij")
    outer = sum(axis**2 for axis in axes) < 0.7
    inner = sum((axis - 0.2) ** 2 for axis in axes) < 0.1
    return outer.astype("f4") + inner


def noisy(shape, deviation=0.1):
    return phantom(shape) + np.random.default_rng(3).normal(0, deviation, shape).astype("f4")


def rms(values):
    return np.sqrt(np.mean(np.square(values, dtype="f8")))
