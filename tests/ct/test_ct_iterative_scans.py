"""Scans that FBP cannot serve well: helical, laminographic, and with few views."""

import numpy as np
import pytest
from ct_support import relative, within
from pytest import approx

CONE = {"geometry": "cone", "source_axis": 80, "source_detector": 160, "pixel": 2}
HELIX = {"shape": "108,12,32", "angles": "0:1080", "helix": 10, "slice_count": 24}
SLANT = {"shape": "48,28,32", "angles": "0:360", "laminography": 30, "slice_count": 16}
HTC = {"geometry": "fan", "source_axis": 410.66, "source_detector": 553.74, "pixel": 0.2}


def simulate(tomolith, orbit):
    tomolith.run("simulate", "ct", output="scan.h5", truth="t.npy", phantom="balls", **CONE | orbit)
    return np.load(tomolith.folder / "t.npy")


def spectrum(volume, missing_degrees=0):
    """Blurred by a voxel, since the phantom's edges are sharper than a grid can hold, and without
    the frequencies within `missing_degrees` of the axis."""
    z, y, x = np.meshgrid(*[np.fft.fftfreq(2 * n) for n in volume.shape], indexing="ij")
    kept = np.hypot(x, y) >= np.tan(np.radians(missing_degrees)) * np.abs(z)
    blur = np.exp(-2 * np.pi**2 * (x**2 + y**2 + z**2))
    return (np.fft.fftn(volume, z.shape, (0, 1, 2)) * blur * kept).view(float)


def test_helix(tomolith, reconstruct, device):
    truth = simulate(tomolith, HELIX)
    whole = reconstruct("scan.h5", slice_count=24, method="sart", device=device)
    assert relative(spectrum(whole.image), spectrum(truth)) < 0.06
    assert whole.image.sum() == approx(truth.sum(), rel=0.05)
    part = reconstruct("scan.h5", slice_count=24, slices="7:10", iterations=20, device=device)
    assert part.summary["method"] == "sart" and "--iterations is given" in part.notes
    assert relative(spectrum(part.image), spectrum(truth[7:10])) < 0.06
    flags = {"start": "fbp", "output": "none.npy"}
    tomolith.refuses("ct", "scan.h5", status=2, saying=["--start fbp"], **flags)


@pytest.mark.parametrize("support", ["field", "volume"])
def test_laminography(tomolith, reconstruct, device, support):
    truth = simulate(tomolith, SLANT)
    flags = {"slice_count": 16, "support": support, "device": device}
    volume = reconstruct("scan.h5", **flags).image
    fdk = reconstruct("scan.h5", slice_count=16, method="fbp", device=device).image
    errors = [relative(spectrum(it, 30), spectrum(truth, 30)) for it in (volume, fdk)]
    assert errors[0] < min(0.07, errors[1] / 2)


def test_tv_from_a_tenth_of_the_views(reconstruct, measured, device):
    path = measured("ct/htc2022-fan-ta") / "sinogram.tif"
    flags = HTC | {"angle_step": 0.5, "center": 279.5, "bin": "2,1", "size": 256, "device": device}
    full = reconstruct(path, **flags).image
    fbp, tv = (reconstruct(path, views="::10", method=it, **flags).image for it in ("fbp", "tv"))
    field = within(full, 1, 125)
    assert relative(tv[field], full[field]) < 0.5 * relative(fbp[field], full[field])
