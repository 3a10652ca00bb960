"""Pixels that carry no measurement, and rays that the object starves."""

import h5py
import numpy as np
import pytest
import tifffile
from cone_beam_support import BALLS, Cone
from ct_support import FLAT, PARALLEL, counts_of, every_geometry, relative, within

DISCS = [(0, 0, 24, 0.02), (9, -6, 5, 0.03), (-11, 8, 3, -0.015)]
OPEN = 9000


def counts_for(scan, seed=3, discs=DISCS):
    return counts_of(scan.project(discs)[:, None].repeat(4, axis=1), OPEN, seed)


def noise(level, shape):
    return np.random.default_rng(5).poisson(level, shape)


FLAWS = {
    "dead": (np.s_[..., 40:43], lambda shape: 0),
    "dead with noise": (np.s_[..., 77], lambda shape: noise(20, shape)),
    "gap": (np.s_[..., 80:84], lambda shape: 65535),
    "stuck": (np.s_[..., 50], lambda shape: 2000),
    "shaded": (np.s_[..., -5:], lambda shape: noise(300, shape)),
    "dead row": (np.s_[:, 2], lambda shape: 0),
}


@pytest.mark.parametrize("flaw", FLAWS)
@pytest.mark.parametrize(
    ("scan", "flags"),
    [
        (PARALLEL, {"flats": OPEN}),
        (PARALLEL, {"bin": 2, "flip_columns": True}),
        (FLAT, {"flats": OPEN, "method": "sart", "iterations": 2, "layout": "sinograms"}),
    ],
    ids=["plain", "binned", "solver"],
)
def test_bad_pixels_are_filled_in(reconstruct, device, scan, flags, flaw):
    where, value = FLAWS[flaw]
    good = counts_for(scan)
    bad = good.copy()
    bad[where] = value(bad[where].shape)
    order = (1, 0, 2) if "layout" in flags else (0, 1, 2)
    wanted, made = (
        reconstruct(it.transpose(order), scan, device=device, **flags) for it in (good, bad)
    )
    assert wanted.summary["bad-pixel-count"] == 0
    assert 1 <= made.summary["bad-pixel-count"] / bad[where][0].size < 1.3
    assert relative(made.image, wanted.image) < 0.08
    assert made.summary["repaired"] > 0
    assert (made.warnings == "") == (flaw != "dead row")  # which is a quarter of the detector


def shade(factors):
    return lambda counts: counts[..., : len(factors)] * factors


MORE_FLAWS = {
    "marked border": (np.s_[..., -3:], lambda counts: 65535),
    "stuck border": (np.s_[..., :3], lambda counts: 4095),
    "light shade": (np.s_[..., :3], shade([0.6] * 3)),
    "soft shade": (np.s_[..., :6], shade(np.linspace(0.05, 0.85, 6))),
    "hot with noise": (np.s_[..., 60], lambda counts: noise(30000, (180, 4))),
    "at an unknown dark": (np.s_[..., 60], lambda counts: 996 + noise(4, (180, 4))),
    "wide shade": (np.s_[..., :15], shade([0.05] * 15)),
    "weak": (np.s_[..., 35:37], lambda counts: counts[..., 35:37] // 5),
    "strong": (np.s_[..., 85], lambda counts: counts[..., 85] * 3),
    "mixed": (np.s_[..., 60:63], lambda counts: [0, 65535, 900]),
    "every other": (np.s_[..., [50, 51, 53, 55, 56]], lambda counts: 0),
    "dies halfway": (np.s_[90:, :, 40:42], lambda counts: 0),
    "saturates at times": (np.s_[30:80, :, 70], lambda counts: 65535),
}


@pytest.mark.parametrize("flaw", MORE_FLAWS)
def test_more_kinds_of_bad_pixels(reconstruct, flaw):
    where, value = MORE_FLAWS[flaw]
    counts = counts_for(PARALLEL)
    wanted = reconstruct(counts, PARALLEL, flats=OPEN).image
    counts[where] = value(counts)
    made = reconstruct(counts, PARALLEL, center="auto")
    assert relative(made.image, wanted) < 0.08
    assert made.warnings == ""


def test_a_gap_between_modules_is_no_reason_to_complain(reconstruct):
    counts = counts_for(PARALLEL).repeat(4, axis=1)
    wanted = reconstruct(counts, PARALLEL, flats=OPEN, slices="7:8").image
    counts[:, 7] = counts[..., :10] = 0
    made = reconstruct(counts, PARALLEL, flats=OPEN, slices="7:8")
    assert relative(made.image, wanted) < 0.08
    assert made.warnings == ""


@pytest.mark.parametrize("level", [0, 150, 65535])
def test_the_end_rows_of_a_cone(reconstruct, level):
    cone = Cone()
    counts = counts_of(cone.project(BALLS), OPEN, seed=1)
    counts[:, :2], counts[:, -3:] = counts[:, 2:3], counts[:, -4:-3]
    flags = cone.flags() | {"flats": OPEN, "method": "cgls", "iterations": 1}
    wanted = reconstruct(counts, **flags).image
    for rows in np.s_[:, :2], np.s_[:, -3:]:
        counts[rows] = noise(level, counts[rows].shape) if level == 150 else level
    assert relative(reconstruct(counts, **flags).image, wanted) < 1e-4


def test_a_half_shade_on_the_measured_cylinder(reconstruct, measured):
    """Its air is uneven, and a rod passes through the shade."""
    counts = tifffile.imread(measured("ct/cylinder-cone") / "projections.tif")
    flags = {"geometry": "cone", "source_axis": 308.7, "source_detector": 457.7, "pixel": 1.110787}
    flags |= {"angles": "0:-360", "flats": 48000, "slice_count": 8}
    wanted = reconstruct(counts, **flags).image
    counts[..., :7] //= 2
    made = reconstruct(counts, **flags)
    inside = within(wanted[0], 1, 48)
    assert made.summary["bad-pixel-count"] == pytest.approx(7 * 116, rel=0.02)
    assert relative(made.image[:, inside], wanted[:, inside]) < 0.05


def test_the_measured_columns_that_fail_behind_the_rods(reconstruct, measured):
    folder = measured("ct/neutron-rods-360")
    made = reconstruct(folder / "sinogram_360_neutron_image.tif", size=352, center=244.9)
    assert made.summary["bad-pixel-count"] == 2
    assert relative(made.image.squeeze(), np.load(folder / "reference.npy")) < 0.02


@pytest.mark.parametrize(
    ("field", "frames", "spoil"),
    [
        ("flats", [0], lambda frame, view: 100),
        ("flats", [0, 1, 2], lambda frame, view: 100),
        ("flats", [7], lambda frame, view: frame // 2),
        ("flats", [3], lambda frame, view: view),
        ("darks", [0], lambda frame, view: view),
    ],
    ids=["shutter", "late shutter", "dim", "sample in the beam", "lit dark"],
)
@pytest.mark.parametrize("binning", [1, 2])
def test_odd_flats_and_darks_are_left_out(reconstruct, field, frames, spoil, binning):
    counts = counts_for(PARALLEL) + 100
    fields = {"flats": noise(OPEN, (8, 4, 128)) + 100, "darks": noise(100, (4, 4, 128))}
    good = fields | {field: np.delete(fields[field], frames, 0)}
    wanted = reconstruct(counts, PARALLEL, bin=binning, **good)
    fields[field][frames] = spoil(fields[field][frames], counts[0])
    made = reconstruct(counts, PARALLEL, bin=binning, **fields)
    assert relative(made.image, wanted.image) < 1e-5
    assert f"{len(frames)} of the {field}" in made.notes
    assert "left out" not in wanted.notes


@pytest.mark.parametrize("levels", [[1, 1, 1, 1, 0.6, 0.6], [1, 0.8, 0.6, 0.45]], ids=str)
def test_flats_that_drift_are_all_kept(reconstruct, levels):
    flats = noise(OPEN * np.array(levels)[:, None, None], (len(levels), 4, 128))
    assert "left out" not in reconstruct(counts_for(PARALLEL), PARALLEL, flats=flats).notes


def test_a_dark_that_is_too_high(tomolith, save):
    flags = PARALLEL.flags() | {"flats": OPEN, "darks": 4000, "output": "v.npy"}
    tomolith.refuses("ct", save(counts_for(PARALLEL)), status=1, saying=["--darks"], **flags)


def test_a_shade_that_the_flats_lack(reconstruct):
    beam = OPEN * np.exp(-1.5 * np.linspace(-1, 1, 128) ** 2)
    counts, flats = noise(counts_for(PARALLEL, None) * beam / OPEN, None), noise(beam, (3, 4, 128))
    wanted = reconstruct(counts, PARALLEL, flats=flats).image
    counts[..., :3] //= 5
    assert relative(reconstruct(counts, PARALLEL, flats=flats).image, wanted) < 0.08


@pytest.mark.parametrize(("column", "level"), [(5, 0.6), (48, 0.7), (80, 3)])
@pytest.mark.parametrize("form", ["counts", "integrals"])
def test_a_stuck_column_in_a_scan_without_noise(reconstruct, column, level, form):
    counts = counts_for(PARALLEL, None).astype(float)
    counts[..., column] = level * OPEN
    values = counts if form == "counts" else np.log(OPEN / counts)
    assert reconstruct(values, PARALLEL).summary["bad-pixel-count"] == 4


def test_a_cone_with_a_cross_of_gaps(reconstruct, device):
    cone = Cone()
    flats = noise(OPEN, (3, cone.rows, cone.columns)).astype(np.uint16)
    counts = counts_of(cone.project(BALLS), OPEN, seed=1)
    flags = cone.flags() | {"center": "auto", "device": device}
    for frames in (counts, flats):
        frames[..., 45:47] = frames[..., [44, 47]] @ np.array([[2, 1], [1, 2]]) / 3
        frames[:, 13] = frames[:, [12, 14]].mean(axis=1)
    wanted = reconstruct(counts, flats=flats, **flags)
    for frames in (counts, flats):
        frames[:, 13] = frames[..., 45:47] = 65535
    made = reconstruct(counts, flats=flats, **flags)
    assert made.summary["center"] == pytest.approx(cone.center, abs=0.2)
    assert relative(made.image, wanted.image) < 0.005


def test_a_pixel_that_is_dead_only_in_the_flats_is_not_binned_in(reconstruct, tmp_path):
    counts, flats = counts_for(PARALLEL), np.full((2, 4, 128), OPEN, np.uint16)
    wanted = reconstruct(counts, PARALLEL, flats=flats, bin=2).image
    flats[:, :, 60] = 0
    with h5py.File(tmp_path / "s.h5", "w") as file:
        file.create_dataset("exchange/data", data=counts, compression="gzip", chunks=(9, 4, 128))
        file["exchange/data_white"] = flats
    assert relative(reconstruct("s.h5", PARALLEL, bin=2).image, wanted) < 0.02


def test_a_given_mask(reconstruct, tomolith, save):
    integrals, mask = PARALLEL.project(DISCS), np.zeros((1, 128), np.uint8)
    wanted = reconstruct(integrals, PARALLEL).image
    integrals[:, 33] *= 1.5
    mask[0, 33] = 1
    assert relative(reconstruct(integrals, PARALLEL).image, wanted) > 0.1
    masked = reconstruct(integrals, PARALLEL, bad_pixels=save(mask, "mask.npy"))
    assert relative(masked.image, wanted) < 0.02
    flags = {"output": "v.npy", "bad_pixels": save(mask.T, "mask.npy")}
    tomolith.refuses("ct", "scan.npy", status=1, saying=["--bad-pixels", "128 columns"], **flags)


def test_masks_as_people_save_them(reconstruct, tomolith, save, tmp_path):
    counts, mask = counts_for(PARALLEL), np.zeros((4, 128), bool)
    counts[..., [33, 70]] //= 2
    mask[:, [33, 70]] = True
    texts = {
        "columns.txt": "33\n70\n",
        "rows.csv": "row,column\n" + "".join(f"{y},{x}\n" for y, x in np.argwhere(mask)),
        "points.csv": "X;Y\r\n" + "".join(f"{x};{y}\r\n" for y, x in np.argwhere(mask)),
        "image.txt": "".join(" ".join(map(str, row)) + "\n" for row in 1 * mask),
    }
    for name, text in texts.items():
        (tmp_path / name).write_text(text)
    arrays = [mask[0], ~mask, np.where(mask, np.nan, 1)]
    wanted = reconstruct(counts, PARALLEL, flats=OPEN, bad_pixels=save(mask, "mask.npy"))
    assert wanted.summary["bad-pixel-count"] == 8
    for name in [*texts, *(save(it, f"mask{i}.npy") for i, it in enumerate(arrays))]:
        made = reconstruct(counts, PARALLEL, flats=OPEN, bad_pixels=name)
        assert np.array_equal(made.image, wanted.image), name
    for text in ("1 33\n2 70\n", "128\n"):
        (tmp_path / "list.txt").write_text(text)
        flags = {"output": "v.npy", "bad_pixels": "list.txt"}
        tomolith.refuses("ct", "scan.npy", status=1, saying=["--bad-pixels"], **flags)


@pytest.mark.parametrize("seed", [None, 1])
@pytest.mark.parametrize(
    "discs",
    [
        [(0, 0, 30, 0.06)],
        [(0, 0, 0.4, 1.5)],
        [(0, 0, 31.5, 0.05), (0, 0, 29, -0.05)],
        [(0, 0, 40, 0.05), (0, 0, 30, -0.05)],
        [(14, 0, 0.6, 0.5), (0, -22, 0.6, 0.5)],
        [(0.5, 0, 0.5, 2)],
        [(3, 0, 0.6, 2)],
        [(0.2, 0.3, 0.9, 3)],
        [(0, 0, 1.9, 2)],
        [(0, 0, 20, 0.3), (0, 0, 19.7, -0.3)],
    ],
    ids=[
        "filling",
        "wire",
        "tube",
        "wide tube",
        "beads",
        "wobbling",
        "orbiting",
        "opaque",
        "pin",
        "foil",
    ],
)
def test_objects_are_not_taken_for_bad_pixels(reconstruct, discs, seed):
    summary = reconstruct(counts_for(PARALLEL, seed, discs), PARALLEL, flats=OPEN).summary
    assert (summary["bad-pixel-count"], summary["skip-views"]) == (0, None)


def test_saturated_air_is_not_bad(reconstruct):
    counts = np.minimum(counts_for(PARALLEL), 8000)
    assert reconstruct(counts, PARALLEL, flats=OPEN).summary["bad-pixel-count"] == 0


@every_geometry
@pytest.mark.parametrize("flags", [{}, {"zingers": True}, {"bin": 2}], ids=str)
def test_opaque_metal_reads_dense(reconstruct, device, scan, flags):
    levels = []
    for mu in (0.5, 6, 25):
        counts = counts_for(scan, discs=[DISCS[0], (10, 7, 2.5, mu)])
        image = reconstruct(counts, scan, flats=OPEN, device=device, **flags).image[0]
        levels.append(image[within(image, 64 / len(image), 1.2, 10, 7)].mean())
    assert min(levels[1:]) > 2 * levels[0]


@pytest.mark.parametrize("mu", [0.15, 0.2, 0.25])
def test_the_crest_of_a_dense_wall_in_eight_bits(reconstruct, mu):
    counts = counts_for(PARALLEL, discs=[(0, 0, 27, mu), (0, 0, 25.4, -mu), DISCS[1]])
    eight_bits = np.rint(counts * (220 / OPEN)).astype(np.uint8)
    assert reconstruct(eight_bits, PARALLEL, flats=220).summary["bad-pixel-count"] == 0


@pytest.mark.parametrize("read_noise", [0, 1], ids=["infinite", "nan"])
def test_starved_rays_whose_logarithm_was_taken(reconstruct, read_noise):
    counts = counts_for(PARALLEL, discs=[DISCS[0], (10, 7, 2.5, 6)])
    wanted = reconstruct(counts, PARALLEL, flats=OPEN).image[0]
    signal = counts + read_noise * (noise(2, counts.shape) - 2)
    with np.errstate(all="ignore"):
        made = reconstruct(-np.log(signal / OPEN), PARALLEL)
    metal = within(wanted, 0.5, 1.5, 10, 7)
    assert made.image[0][metal].mean() == pytest.approx(wanted[metal].mean(), rel=0.15)
    assert made.warnings == ""


def test_a_dropout_is_not_a_starved_ray(reconstruct, device):
    counts = counts_for(PARALLEL)
    wanted = reconstruct(counts, PARALLEL, flats=OPEN, device=device).image
    counts[::23, :, 30] = 0
    made = reconstruct(counts, PARALLEL, flats=OPEN, device=device)
    assert relative(made.image, wanted) < 0.02
    assert made.summary["repaired"] == counts[::23, :, 30].size


def test_a_lost_frame_does_not_hide_a_gap(reconstruct):
    counts = counts_for(PARALLEL)
    counts[..., 80:84] = 65535
    for lost in range(1, 9):
        spoiled = counts.copy()
        spoiled[lost] = 0
        assert reconstruct(spoiled, PARALLEL, flats=OPEN, size=8).summary["bad-pixel-count"] == 16


@pytest.mark.parametrize("mu", [3, 5])
def test_a_thin_wire_on_the_axis_is_kept(reconstruct, mu):
    scan = PARALLEL.but(offset=0)
    fine = scan.but(columns=4 * scan.columns, pixel=scan.pixel / 4)
    shares = np.exp(-fine.project([*DISCS, (0, 0, 1.4 * scan.pixel, mu / scan.pixel / 2)]))
    counts = counts_of(-np.log(shares.reshape(scan.views, -1, 4).mean(-1)), 60000, seed=1)
    made = reconstruct(counts, scan, flats=60000)
    assert made.summary["bad-pixel-count"] == 0
    assert made.image.max() > 0.8 * mu / scan.pixel / 2


def test_flats_at_the_top_of_the_range_without_noise(reconstruct):
    counts = np.rint(4095 * np.exp(-PARALLEL.project(DISCS))).astype(np.uint16)[:, None]
    made = reconstruct(counts, PARALLEL, flats=np.full_like(counts[:2], 4095))
    assert relative(made.image[0], reconstruct(PARALLEL.project(DISCS), PARALLEL).image) < 0.01


@pytest.mark.parametrize("side", [1, -1])
def test_the_soft_shade_of_a_slit(reconstruct, side):
    counts = counts_for(PARALLEL, discs=[(0, 0, 22, 0.02), (8, 5, 4, 0.02)])
    shaded = counts.copy()
    shaded[..., ::side][..., :14] = counts[..., ::side][..., :14] * np.linspace(0.02, 1, 14) ** 2
    made, wanted = (reconstruct(it, PARALLEL, center=None).image for it in (shaded, counts))
    assert relative(made, wanted) < 0.05


def test_an_opaque_rod_on_the_axis_is_no_gap(reconstruct, tomolith, save):
    lit, black = (counts_for(PARALLEL, discs=[DISCS[0], (0, 0, 2.3, mu)]) for mu in (2.5, 40))
    assert reconstruct(lit, PARALLEL, flats=OPEN).summary["bad-pixel-count"] == 0
    flags = PARALLEL.flags() | {"flats": OPEN, "output": "v.npy"}
    tomolith.refuses("ct", save(black), **flags, status=1, saying=["rod", "--bad-pixels"])
    no_gaps = save(np.zeros((1, PARALLEL.columns), np.uint8), "gaps.npy")
    image = reconstruct(black, PARALLEL, flats=OPEN, bad_pixels=no_gaps).image[0]
    assert image[within(image, 0.5, 1.5)].mean() > 1


@pytest.mark.parametrize("highest", [4095, 65535])
def test_saturated_air_without_flats(reconstruct, tomolith, save, highest):
    lines, beam = PARALLEL.project(DISCS), 1.1 * highest
    counts = np.minimum(np.random.default_rng(1).poisson(beam * np.exp(-lines)), highest)
    flags = PARALLEL.flags() | {"output": "v.npy"}
    path = save(counts.astype(np.uint16))
    tomolith.refuses("ct", path, **flags, status=1, saying=["saturates", "--flats"])
    assert reconstruct(counts.astype(np.uint16), PARALLEL, flats=beam).warnings == ""


@pytest.mark.parametrize("peak", [4000, 4400, 7000])
def test_saturated_flats(reconstruct, tomolith, save, peak):
    beam = peak * (1 - 0.3 * np.linspace(-1, 1, PARALLEL.columns) ** 2) - 200
    flats = np.minimum(counts_of(np.zeros((2, 4, 1)), beam, seed=1), 4095)
    counts = counts_of(PARALLEL.project(DISCS)[:, None].repeat(4, axis=1), beam, seed=2)
    counts, kept = np.minimum(counts, 4095), {}
    if peak > 4095:
        flags = PARALLEL.flags() | {"flats": save(flats, "flats.npy"), "output": "v.npy"}
        tomolith.refuses("ct", save(counts), **flags, status=1, saying=["saturated", "--flats"])
        kept = {"bad_pixels": "none"}
    assert reconstruct(counts, PARALLEL, flats=flats, **kept).warnings == ""
