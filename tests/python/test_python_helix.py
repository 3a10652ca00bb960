"""A helix with a flying focal spot in Python."""

import dataclasses

import numpy as np
import pytest
from tomolith import FBP, Geometry, Projector, fbp, find_axis, read, reconstruct, write

SPOTS = [(0.6, 0, 0), (-0.6, 4, 0.5)]
CIRCLE = Geometry(
    np.linspace(0, 4 * np.pi, 180, endpoint=False),
    48,
    beam="cone",
    rows=10,
    detector="curved",
    pitch_mm=2,
    source_axis_mm=200,
    source_detector_mm=400,
    center_column=23.75,
    slices=30,
)
HELIX = CIRCLE.helix(10).replace(spot_shifts_mm=SPOTS)


@pytest.fixture(scope="module")
def scan():
    z, y, x = np.ogrid[-15:15, -24:24, -24:24]
    places = [(8, 3, -7), (-6, 9, 0), (-2, -10, 6)]
    volume = sum(np.exp(-((x - a) ** 2 + (y - b) ** 2 + (z - c) ** 2) / 12) for a, b, c in places)
    return Projector(HELIX, device="cpu").forward(0.05 * volume.astype("f4"))


def test_the_lists():
    assert np.ptp(HELIX.heights_mm) == pytest.approx(20 * 179 / 180)
    assert HELIX.spot_shifts_mm[176:178].tolist() == [list(it) for it in SPOTS]
    assert HELIX.coverage().helical and not HELIX.coverage().circular
    assert CIRCLE.replace(heights_mm=np.full(180, 5.0)).coverage().circular
    with pytest.raises(ValueError, match="heights_mm must be of shape"):
        CIRCLE.replace(heights_mm=[1, 2])
    with pytest.raises(ValueError, match="spot_shifts_mm must be of shape"):
        CIRCLE.replace(spot_shifts_mm=[1, 2, 3])


def test_a_circle_at_a_height(scan):
    raised = CIRCLE.replace(heights_mm=np.full(180, 5.0), volume_center_mm=(0, 0, 5))
    assert np.array_equal(fbp(scan, raised, device="cpu"), fbp(scan, CIRCLE, device="cpu"))


def test_a_volume_that_no_view_sees_is_refused(scan):
    for height in (-500, 500):
        far = HELIX.replace(heights_mm=HELIX.heights_mm + height)
        with pytest.raises(ValueError, match="no view sees the volume"):
            fbp(scan, far, device="cpu")
    moved = fbp(scan, far.replace(volume_center_mm=(0, 0, 500)), device="cpu")
    assert moved == pytest.approx(fbp(scan, HELIX, device="cpu"), abs=1e-4)


FOUR_SPOTS = [(0.6, 0, 0), (-0.6, 0, 0), (0.6, 4, 0.5), (-0.6, 4, 0.5)]
TRANSPOSED = {
    "one spot": HELIX.replace(spot_shifts_mm=None),
    "flat": HELIX.replace(spot_shifts_mm=None, detector="flat"),
    "spots across": HELIX.replace(spot_shifts_mm=FOUR_SPOTS[:2]),
    "spots in z": HELIX.replace(spot_shifts_mm=FOUR_SPOTS[::2], detector="flat"),
    "diagonal spots": HELIX,
    "four spots": HELIX.replace(spot_shifts_mm=FOUR_SPOTS),
    "means of rows": HELIX.replace(slices=9, slice_spacing_mm=2, slice_thickness_mm=2),
    "thick slices": HELIX.replace(slices=7, slice_spacing_mm=3, slice_thickness_mm=4),
    "a coarse rectangle": HELIX.replace(size=19, lines=7, voxel_mm=3, volume_center_mm=(4, -3, 1)),
    "falling angles": HELIX.replace(angles_rad=-CIRCLE.angles_rad),
    "a fast table that falls": HELIX.helix(-15),
    "two batches": HELIX.replace(size=9, slices=300, slice_spacing_mm=0.08),
    "thick batches": HELIX.replace(
        size=5, slices=110, slice_spacing_mm=3, slice_thickness_mm=5, volume_center_mm=(0, 0, 92)
    ),
}


@pytest.mark.parametrize("geometry", TRANSPOSED.values(), ids=list(TRANSPOSED))
@pytest.mark.parametrize("options", [{}, {"filter": "hann", "object_width": 1}], ids=str)
def test_the_adjoint_of_fbp_is_its_transpose(geometry, options, device):
    """The products are of noise, so an error of any part is as large as that part."""
    random = np.random.default_rng(0)
    scan = random.standard_normal(geometry.projection_shape, "f4")
    volume = random.standard_normal(geometry.volume_shape, "f4")
    plan = FBP(geometry, precision="exact", device=device, **options)
    image = plan(scan).astype(float)
    gradient = plan.adjoint(volume, out=np.full_like(scan, np.nan))
    difference = np.vdot(image, volume) - np.vdot(scan.astype(float), gradient)
    assert abs(difference) < 1e-4 * np.linalg.norm(image)
    assert np.array_equal(plan.adjoint(volume), gradient)


def test_find_axis_mends_the_table(scan):
    axis = find_axis(scan, HELIX.helix(-10).replace(center_column=None))
    assert axis.center_column == pytest.approx(23.75, abs=0.05)
    assert axis.table_reversed and not axis.reversed
    assert axis.geometry.heights_mm == pytest.approx(HELIX.heights_mm)


def test_a_file_keeps_the_lists(scan, tmp_path):
    np.save(tmp_path / "bare.npy", scan)
    bare = read(tmp_path / "bare.npy", kind="scan", survey=False)
    with pytest.warns(UserWarning, match="keeps no grid"):
        write(tmp_path / "scan.h5", dataclasses.replace(bare, geometry=HELIX))
    stored = read(tmp_path / "scan.h5")
    assert np.array_equal(stored.geometry.heights_mm, HELIX.heights_mm)
    assert np.array_equal(stored.geometry.spot_shifts_mm, HELIX.spot_shifts_mm)
    solver = {"method": "sart", "iterations": 1, "voxel": 3, "device": "cpu"}
    beam = {"geometry": "cone", "detector": "curved", "source_axis": 200, "source_detector": 400}
    beam |= {"pixel": 2, "center": 23.75, "angles": "0:720"}
    flagged = reconstruct(
        scan, **beam, **solver, heights=HELIX.heights_mm, spot_shifts=np.array(SPOTS)
    )
    assert reconstruct(stored, **solver).volume == pytest.approx(flagged.volume, abs=1e-6)
