"""Scans with the broad spectrum of an X-ray tube, in closed form."""

import numpy as np

KEV = np.arange(25, 120, 5.0)
# Kramers' law at 120 kV, behind a filter.
SPECTRUM = (120 - KEV) * np.exp(-1.2 * (30 / KEV) ** 3)
SPECTRUM /= SPECTRUM.sum()


def material(at_30_kev, at_100_kev):
    """In 1/mm at each energy: the photoelectric effect and a level share of scatter."""
    photo = (at_30_kev - at_100_kev) / (1 - 0.3**3)
    return at_30_kev - photo + photo * (30 / KEV) ** 3


WATER = material(0.0376, 0.0171)
BONE = material(0.2, 0.035)
ALUMINUM = material(0.304, 0.046)
STEEL = material(6.4, 0.29)


def thin_value(attenuation):
    return SPECTRUM @ attenuation


def polychromatic(project, parts, photons=None):
    """Line integrals of parts (shape, attenuation), where `project` gives a shape's chords."""
    chords = [project([(*shape, 1)]) for shape, _ in parts]
    passed = sum(
        share * np.exp(-sum(chord * mu[i] for chord, (_, mu) in zip(chords, parts, strict=True)))
        for i, share in enumerate(SPECTRUM)
    )
    if photons:
        passed = np.maximum(np.random.default_rng(1).poisson(photons * passed), 1) / photons
    return -np.log(passed)
