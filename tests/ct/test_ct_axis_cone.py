"""The axis, its lean and the sense of rotation of cone scans, projected here in NumPy."""

import numpy as np
import pytest
import tifffile
from ct_support import counts_of
from PIL import Image
from pytest import approx

SIDE, PHOTONS = 96, 8000
QUARTER_COLUMN_DEG = np.degrees(0.25 / (SIDE / 2))
FLAGS = {"geometry": "cone", "source_axis": 200, "source_detector": 400, "pixel": 2}
# x, y, z, radius and attenuation. A voxel is 1 mm.
BALLS = [
    (14, 5, 28, 8, 0.04),
    (-9, 20, 3, 7, 0.05),
    (-3, -15, -27, 9, 0.03),
    (5, -6, -8, 5, 0.06),
    (-4, 3, 16, 4, 0.06),
]
THREE_BALLS = [(18, 9, 12, 13, 0.02), (-21, 15, -15, 10, 0.02), (-3, -24, 0, 16, 0.02)]
ROD = [(6 + 0.4 * z, 21, z, 6, 0.01) for z in range(-24, 25, 3)]
AXIS = ("center", "lean", "center-error")


def project(balls, degrees, center, lean=0.0, center_row=(SIDE - 1) / 2):
    """Counts with noise, a beam that is uneven by 6%, faulty gains and beam hardening."""
    right, down = np.meshgrid(np.arange(SIDE) - center, np.arange(SIDE) - center_row)
    cosine, sine = np.cos(np.radians(lean)), np.sin(np.radians(lean))
    rays = np.stack([right * cosine - down * sine, 200 + 0 * down, -right * sine - down * cosine])
    rays = (rays / np.linalg.norm(rays, axis=0)).astype(np.float32)
    total = np.zeros((len(degrees), SIDE, SIDE), np.float32)
    cosine, sine = np.cos(np.radians(degrees)), np.sin(np.radians(degrees))
    for x, y, z, radius, mu in balls:
        place = np.stack([x * cosine + y * sine, 200 - x * sine + y * cosine, z + 0 * sine], 1)
        miss = (place**2).sum(1)[:, None, None] - np.tensordot(place, rays, 1) ** 2
        total += 2 * mu * np.sqrt(np.maximum(radius**2 - miss, 0))
    gains = np.linspace(-0.03, 0.03, SIDE) + np.random.default_rng(1).normal(0, 0.005, down.shape)
    return counts_of(total - 0.05 * total**2 + gains, PHOTONS, seed=2)


def turn(stop=360, views=120):
    return np.linspace(0, stop, views, endpoint=False)


@pytest.fixture
def find(tomolith, save):
    def run(counts, stop=360, **flags):
        flags = FLAGS | {"angles": f"0:{stop}", "flats": PHOTONS, "device": "cpu"} | flags
        return tomolith.summary("center", save(counts), **flags)

    return run


@pytest.fixture(scope="module")
def leaning():
    return project(BALLS, turn(), 50.3, 1.2)


@pytest.mark.parametrize(
    ("stop", "views", "center", "center_row", "kind"),
    [
        (-360, 300, 44.6, 47.5, "full turn"),
        (360, 120, 49.2, 36, "full turn"),
        (-212, 400, 50.4, 47.5, "short scan"),
        (360, 120, 71.7, 47.5, "offset detector"),
        (-360, 120, 9.4, 47.5, "offset detector"),
    ],
)
def test_axis_and_lean_unaided(find, stop, views, center, center_row, kind):
    counts = project(BALLS, turn(stop, views), center, -1.1, center_row)
    found = find(counts, stop, center_row=center_row)
    assert found["center"] == approx(center, abs=0.25)
    assert found["lean"] == approx(-1.1, abs=QUARTER_COLUMN_DEG)
    assert (found["center-origin"], found["lean-origin"]) == ("found", "found")
    assert (found["scan-kind"], found["warnings"]) == (kind, [])


@pytest.mark.parametrize("center", [None, 50.3])
def test_wrong_sense_is_mended(find, leaning, center):
    found = find(leaning, -360, center=center)
    assert "other sense of rotation" in " ".join(found["notes"])
    assert (found["angles-negated"], found["angles"], found["warnings"]) == (True, "0:360", [])


def test_given_center_leaves_the_lean_unless_asked(find, leaning):
    found = find(leaning, center=50.3)
    assert (found["center"], found["lean"], found["lean-origin"]) == (50.3, 0, "assumed")
    found = find(leaning, center=50.3, lean="auto")
    assert (found["center"], found["center-origin"]) == (50.3, "given")
    assert found["lean"] == approx(1.2, abs=QUARTER_COLUMN_DEG)
    found = find(leaning, lean=1.25)
    assert (found["lean"], found["lean-origin"]) == (1.25, "given")
    assert found["center"] == approx(50.3, abs=0.25)


def test_binned_scan_reports_the_columns_of_the_file(find, leaning):
    found = find(leaning, bin=2)
    assert found["center"] == approx(50.3, abs=0.25)
    assert found["lean"] == approx(1.2, abs=QUARTER_COLUMN_DEG)


def test_memory_does_not_change_the_axis(tomolith, save, find, leaning):
    free, tight = find(leaning), find(leaning, memory="5M")
    assert [tight[it] for it in AXIS] == [free[it] for it in AXIS]
    flags = FLAGS | {"angles": "0:360", "flats": PHOTONS, "memory": "3M"}
    tomolith.refuses("center", save(leaning), **flags, status=1, saying=["more than --memory"])


@pytest.mark.parametrize("scale", [1e-8, 1e8])
def test_scale_of_the_values_does_not_matter(find, leaning, scale):
    integrals = -np.log(leaning / PHOTONS).astype(np.float32)
    plain, scaled = (find(integrals * it, flats=None, values="attenuation") for it in (1, scale))
    assert [scaled[it] for it in AXIS] == approx([plain[it] for it in AXIS], abs=2e-4)
    assert (scaled["lean-origin"], scaled["warnings"]) == ("found", [])


@pytest.mark.parametrize(
    ("balls", "stop", "center"),
    [(THREE_BALLS, 222, 50.3), (THREE_BALLS, -222, 50.3), (ROD, 222, 50.3), (ROD, 360, 14.3)],
)
def test_cone_itself_is_not_taken_for_a_lean(find, balls, stop, center):
    """Away from the mid-plane, opposite rays cross different matter."""
    found = find(project(balls, turn(stop), center), stop)
    assert found["center"] == approx(center, abs=0.25)
    assert (found["lean"], found["lean-origin"]) == (0, "assumed")


@pytest.mark.parametrize("rows", [SIDE, 4])
def test_lean_that_cannot_be_seen_is_not_invented(find, leaning, rows):
    """A ball looks the same at any lean, and four rows are too few."""
    whole = project([(0, 0, 0, 30, 0.02)], turn(), 50.3, 1.2) if rows == SIDE else leaning
    found = find(whole[:, (SIDE - rows) // 2 : (SIDE + rows) // 2])
    assert found["center"] == approx(50.3, abs=0.25)
    assert (found["lean"], found["lean-origin"], found["warnings"]) == (0, "assumed", [])
    assert "does not show how the axis leans" in " ".join(found["notes"])


def test_sheet_of_a_cone_scan(tomolith, save, leaning, device, tmp_path):
    """Row 19 sees the first ball, which is brightest about the right axis."""
    flags = FLAGS | {"angles": "0:360", "flats": PHOTONS, "device": device}
    printed = tomolith.run(
        "center", save(leaning), output="sheet.png", trials=4, trial_step=5, row=19, **flags
    )
    assert [float(it) for it in printed.stdout.split()] == approx([50.3, 1.2], abs=0.25)
    with Image.open(tmp_path / "sheet.png") as picture:
        sheet = np.array(picture, float)
    high, wide = (np.array(sheet.shape) - 4) // 2
    cells = [sheet[: (i // 2 + 1) * high, 4 + i % 2 * wide :][-SIDE:, :SIDE] for i in range(4)]
    x, y = np.meshgrid(np.arange(SIDE) - 47.5, 47.5 - np.arange(SIDE))
    inside = [cell[np.hypot(x - 14, y - 5) < 7].mean() for cell in cells]
    assert np.argmax(inside) == 2
    assert inside[2] > 200


@pytest.fixture
def nikon(tomolith, tmp_path):
    """Runs `center` on counts, stored mirrored, with a file of a full turn and these keys."""

    def run(counts, *command, **keys):
        views, rows, columns = counts.shape
        keys |= {"Name": "part", "SrcToObject": 200, "SrcToDetector": 400, "WhiteLevel": PHOTONS}
        keys |= {"DetectorPixelsX": columns, "DetectorPixelSizeX": 2, "DetectorPixelsY": rows}
        keys |= {"DetectorPixelSizeY": 2, "Projections": views, "AngularStep": 360 / views}
        lines = [f"{key}={value}" for key, value in keys.items()]
        (tmp_path / "part.xtekct").write_text("\n".join(["[XTekCT]", *lines, ""]))
        for view, image in enumerate(counts):
            tifffile.imwrite(tmp_path / f"part_{view + 1:04}.tif", image[:, ::-1])
        return tomolith.summary(*command or ["center"], "part.xtekct", device="cpu")

    return run


def test_vendor_file_gets_its_signs_from_the_data(nikon, leaning):
    both = [
        nikon(it, ObjectOffsetX=2.8, ObjectRoll=1.2) for it in (leaning, leaning[::-1, :, ::-1])
    ]
    assert [it["center"] for it in both] == approx([50.3, 44.7], abs=0.25)
    assert [it["lean"] for it in both] == approx([1.2, -1.2], abs=QUARTER_COLUMN_DEG)
    assert [(it["sense-origin"], it["warnings"]) for it in both] == 2 * [("found", [])]
    backward = nikon(leaning[::-1])
    assert backward["angles-negated"] != both[0]["angles-negated"]
    assert backward["warnings"] == []


def test_reversed_vendor_file_keeps_its_first_angle(nikon, tmp_path):
    volumes = []
    for stop in (360, -360):
        counts = project(BALLS, 40 + turn(stop), 50.3)
        nikon(counts, "ct", "-o", f"v{stop}.npy", "--slices", "44:45", InitialAngle=220)
        volumes.append(np.load(tmp_path / f"v{stop}.npy").squeeze())
    x, y = np.meshgrid(np.arange(SIDE) - 47.5, 47.5 - np.arange(SIDE))
    inside = [it[np.hypot(x + 9, y - 20) < 5].mean() for it in volumes]
    assert inside == approx([0.05, 0.05], rel=0.15)


def test_firm_search_overrules_a_vendor_file(nikon, leaning):
    found = nikon(leaning, ObjectOffsetX=9, ObjectRoll=5)
    assert found["center"] == approx(50.3, abs=0.25)
    assert sum("the data was followed" in it for it in found["notes"]) == 2


@pytest.mark.parametrize("sign", [1, -1])
def test_vendor_file_helps_a_weak_search(nikon, sign):
    """Four rows give no lean by themselves, but tell one sign of it from the other."""
    counts = project(BALLS, turn(), 50.3, 4 * sign)[:, 46:50]
    found = nikon(counts, ObjectRoll=4)
    assert (found["lean"], found["lean-origin"]) == (4 * sign, "stated")


def test_stated_offset_wins_over_a_loose_match(tomolith, nikon, tmp_path):
    """The overlap sees only the smooth middle of a large ball, under an uneven beam."""
    counts = project([(0, 0, 0, 80, 0.004)], turn(), 9.5)
    found = nikon(counts, ObjectOffsetX=38)
    assert (found["center"], found["center-origin"]) == (9.5, "stated")
    assert found["sense-origin"] == "assumed"
    assert "does not show the sense" in " ".join(found["notes"])
    stated = tmp_path / "part.xtekct"
    stated.write_text(stated.read_text().replace("ObjectOffsetX=38\n", ""))
    tomolith.refuses("center", stated, status=1, saying=["only loosely", "--center"])


@pytest.mark.parametrize("flats", ["head_flats.npy", 20000])
@pytest.mark.parametrize(("side", "pixel", "lean"), [(200, 2.5, 0), (250, 1.5, 0), (200, 2.5, 1.5)])
def test_the_lean_of_a_nearly_round_head(tomolith, flats, side, pixel, lean):
    """Most of a lean's effect cancels in a round object, so that small errors count. A flat level
    leaves in the gains of the pixels, which vary by 5%."""
    scan = {"geometry": "cone", "source_axis": 80, "source_detector": 800, "pixel": pixel}
    made = {"output": "head.npy", "shape": f"96,{side},{side}", "flats": 20000, "noise": True}
    tomolith.run("simulate", "ct", lean=lean, **made, **scan)
    found = tomolith.summary("center", "head.npy", flats=flats, angles="0:360", **scan)
    assert found["lean"] == approx(lean, abs=np.degrees(0.4 / side))
    assert found["center"] == approx((side - 1) / 2, abs=0.03)


def test_gains_are_no_lean_in_a_short_scan(tomolith):
    scan = {"geometry": "cone", "source_axis": 80, "source_detector": 800, "pixel": 2.5}
    scan |= {"angles": "0:225", "flats": 20000}
    tomolith.run("simulate", "ct", output="head.npy", shape="96,120,120", noise=True, **scan)
    assert tomolith.summary("center", "head.npy", **scan)["lean"] == 0
