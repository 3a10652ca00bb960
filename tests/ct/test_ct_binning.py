"""--bin and --beam-hardening."""

import numpy as np
import pytest
from cone_beam_support import BALLS, CONE, assert_balls
from ct_support import FLAT, PARALLEL, THREE, assert_discs, counts_of

FINE = CONE.but(rows=83, columns=131, pixel=1, offset=2.5, row_offset=-3)


def means(array, rows, columns):
    height, width = array.shape[-2] // rows, array.shape[-1] // columns
    boxes = array[..., : height * rows, : width * columns].astype(float)
    return boxes.reshape(-1, height, rows, width, columns).mean(axis=(2, 4))


@pytest.mark.parametrize("flags", [{}, {"layout": "sinograms"}, {"flip_columns": True}])
def test_counts_are_averaged_before_the_logarithm(reconstruct, device, flags):
    scan, random = FLAT.but(columns=131, views=60, offset=1.5), np.random.default_rng(1)
    flats = random.integers(2000, 6000, (2, 5, 131), np.uint16)
    darks = random.integers(0, 200, (1, 5, 131), np.uint16)
    counts = counts_of(scan.rows(5), flats[0], seed=1) + darks
    coarse = scan.flags() | {"pixel": "3.0,2.0", "center": (scan.center - 1) / 3, "device": device}
    fields = {"flats": means(flats, 2, 3), "darks": means(darks, 2, 3)}
    expected = reconstruct(means(counts, 2, 3), **coarse, **fields)
    if "flip_columns" in flags:
        counts, flats, darks = counts[..., ::-1], flats[..., ::-1], darks[..., ::-1]
    if "layout" in flags:
        counts = counts.swapaxes(0, 1).copy()
    result = reconstruct(counts, scan, flats=flats, darks=darks, bin="3,2", device=device, **flags)
    assert result.image.shape == (2, 43, 43)
    assert np.allclose(result.image, expected.image, atol=2e-5)
    assert (result.summary["center"], result.summary["pixel"]) == (scan.center, 1)


def test_found_axis_counts_in_the_files_columns(reconstruct):
    scan = PARALLEL.but(columns=257, pixel=0.25, offset=6.5)
    result = reconstruct(scan.project(THREE), scan, center=None, bin=2)
    assert result.summary["center"] == pytest.approx(scan.center, abs=0.25)
    assert_discs(result.image, 0.5, THREE)


@pytest.mark.parametrize("by_vectors", [False, True])
@pytest.mark.parametrize("bins", ["2", "2,3"])
def test_cone(reconstruct, save, device, bins, by_vectors):
    flags = {"vectors": save(FINE.vectors(), "v.npy")} if by_vectors else FINE.flags()
    result = reconstruct(FINE.project(BALLS), **flags, bin=bins, device=device)
    assert result.image.shape == ({"2": 41, "2,3": 40}[bins], 65, 65)
    assert_balls(result, BALLS)


@pytest.mark.parametrize(
    "scan", [PARALLEL, CONE, CONE.but(lean=3)], ids=["parallel", "cone", "lean"]
)
def test_hardening_is_undone(reconstruct, device, scan):
    integrals = scan.project(THREE if scan is PARALLEL else BALLS)
    hardened = np.sqrt(0.81 + 2 * integrals) - 0.9  # the root of 0.9 p + 0.5 p^2
    expected = reconstruct(integrals, scan, device=device).image
    flags = {"flats": 1e4, "beam_hardening": "0.9,0.5", "device": device}
    assert np.allclose(
        reconstruct(counts_of(hardened, 1e4), scan, **flags).image, expected, atol=1e-4
    )


@pytest.mark.parametrize(
    ("flags", "saying"),
    [
        ({"bin": 200}, "128 columns"),
        ({"bin": "2,2"}, "1 rows"),
        ({"beam_hardening": "0,1"}, "above 0"),
    ],
)
def test_wrong_usage(tomolith, save, flags, saying):
    name = save(PARALLEL.project(THREE))
    tomolith.refuses("ct", name, **flags, output="v.npy", status=2, saying=[saying])
