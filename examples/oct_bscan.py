"""A B-scan of a tilted reflector, from a spectrometer with uneven wavenumbers and dispersion."""

import numpy as np
import tomolith

wavelengths_nm = np.linspace(790, 890, 1024)
wavenumbers = 2e6 * np.pi / wavelengths_nm  # in 1/mm
band = (wavenumbers - wavenumbers.mean()) / np.ptp(wavenumbers) * 2
depths_mm = np.linspace(0.4, 0.8, 200)[:, None]
fringes = np.cos(2 * wavenumbers * depths_mm + 25 * band**2)
spectra = (np.exp(-(band**2)) * (2000 + 300 * fringes)).astype(np.uint16)  # [ascan][sample]

plan = tomolith.OCT(wavelengths_nm=wavelengths_nm, dispersion_rad="auto")
image = plan(spectra)  # [depth][ascan], in dB

step_mm = plan.depth_step_mm or 0
first, last = image.argmax(axis=0)[[0, -1]] * step_mm
print(f"the reflector runs from {first:.2f} mm to {last:.2f} mm")
print(f"dispersion of {abs(plan.settings['dispersion_rad'][0]):.0f} radians at the band's edge")
