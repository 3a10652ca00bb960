"""Folders as beamlines leave them: their projections, flats, darks and angles."""

import numpy as np
import pytest
import tifffile
from ct_support import THREE, Scan, relative

SCAN = Scan(views=60, columns=64, pixel=1)
RANDOM = np.random.default_rng(0)
GAIN, OTHER_GAIN = 20000 * (1 + 0.05 * RANDOM.standard_normal((2, 2, SCAN.columns)))
FLAGS = {"pixel": 1, "center": SCAN.center}
FITS_KEYS = {"SIMPLE": "T", "BITPIX": 16, "NAXIS": 2, "NAXIS1": 64, "NAXIS2": 2, "BZERO": 32768}


def frames(integrals, gain=GAIN):
    return np.round(500 + gain * np.exp(-integrals)).astype("u2")


def views_of(scan, discs=THREE, gain=GAIN):
    return frames(scan.project(discs)[:, None], gain)


VIEWS, OTHER_VIEWS = views_of(SCAN), views_of(SCAN, THREE[:1], OTHER_GAIN)
FLATS, OTHER_FLATS = frames(np.zeros((3, 1, 1))), frames(np.zeros((3, 1, 1)), OTHER_GAIN)
DARKS = frames(np.full((3, 1, 1), np.inf))


@pytest.fixture
def folder(tmp_path):
    """Saves series, each under a pattern for its names, or under a list of them."""

    def save(series):
        for names, stack in series.items():
            for index, frame in enumerate(stack):
                name = names.format(index) if isinstance(names, str) else names[index]
                path = tmp_path / "scan" / f"{name}.tif"
                path.parent.mkdir(parents=True, exist_ok=True)
                tifffile.imwrite(path, frame, metadata=None)
        return "scan"

    return save


@pytest.fixture
def check(reconstruct):
    """The folder gives the slices that its right arrays give."""

    def run(source, views=VIEWS, scan=SCAN, **flags):
        wanted = reconstruct(views, scan, flats=FLATS, darks=DARKS)
        result = reconstruct(source, **FLAGS | flags)
        assert relative(result.image, wanted.image) < 1e-5
        assert result.warnings == wanted.warnings
        return result

    return run


@pytest.mark.parametrize(
    ("views", "flats", "darks"),
    [
        ("tomo_{:04}", "flats/f_{}", "darks/d_{}"),
        ("radios/frame_{:04}", "flats2/frame_{:04}", "darks/frame_{:04}"),
        ("Tomo/IMAT1_rock_{:03}", "Flat_Before/IMAT0_open_{:03}", "Dark_After/IMAT2_x_{:03}"),
        ("ct5s_{:04}", "ob_{}", "dc_{}"),
        ("tomo_{:04}", "ref_{}", "dark_{}"),
        ("rock{:04}", "refHST{:04}", "darkend{:04}"),
        ("rock_0000_{:04}", "rockbak_0000_{:04}", "rockdrk_0000_{:04}"),
        ("SAMPLE_T_{:04}", "BG__BEFORE_{:02}", "DF__BEFORE_{:02}"),
        ("scan_{:06}", "io{:06}", "di{:06}"),
        ("proj_{}", "I0_{}", "background_{}"),
        ("proj_{}", "open_beam_{}", "no_beam_{}"),
        ("DI_water_{:04}", "DI_water_flat_{}", "DI_water_dark_{}"),
        ("DI_water_{:04}", "flat_{}", "di_{}"),
        ("white_oak_{:04}", "white_oak_white_{}", "white_oak_dark_{}"),
        ("dark_chocolate_{:04}", "flat_{}", "dark_{}"),
        ("brain_slice_{}", "brain_slice_ref_{}", "brain_slice_dc_{}"),
        ("p_{}", "calibration/flat_{}", "calibration/dark_{}"),
        ("p_{}", "calibration/flats/p_{}", "calibration/darks/p_{}"),
        ("p_{}", "flats/before/p_{}", "darks/before/p_{}"),
        ("bild_{}", "hell_{}", "dunkel_{}"),
    ],
)
def test_flats_and_darks(folder, check, views, flats, darks):
    check(folder({views: VIEWS, flats: FLATS, darks: DARKS, "preview": VIEWS[:1, :, :9]}))


@pytest.mark.parametrize(
    ("views", "flats", "others"),
    [
        ("a_{}", "a_flat_{}", "b_flat_{}"),
        ("a_{}", "flat_{}", "b_flat_{}"),
        ("tomo_oak_{}", "flat_oak_{}", "flat_pine_{}"),
        ("scan1_{}", "scan1_flat_{}", "scan2_flat_{}"),
        ("scan1_{}", "flat_{}", "scan2_flat_{}"),
        ("rock_{}", "rock_flat_{}", "rock2_flat_{}"),
        ("ct5s_{}", "ob5s_{}", "ob10s_{}"),
        ("007_tomo_{}", "007_flat_{}", "008_flat_{}"),
        ("oak_{}", "flats/oak_{}", "flats/pine_{}"),
    ],
)
def test_flats_of_another_scan_are_left(folder, check, views, flats, others):
    source = folder({views: VIEWS, flats: FLATS, others: OTHER_FLATS, "dark_{}": DARKS})
    assert "took 3 frame(s) in scan as flats" in check(source).notes


def test_a_stray_image_does_not_hide_the_flats_beside_it(folder, check):
    others = {"calib/flat_{}": FLATS, "calib/dark_{}": DARKS, "calib/mask": DARKS[:1] * 0}
    check(folder({"p_{}": VIEWS} | others))


def test_the_flats_of_a_scan_in_a_sub_folder_are_left(folder, check):
    others = {"old/flats/f_{}": OTHER_FLATS, "old/tomo/p_{}": OTHER_VIEWS}
    others |= {"older/flat_{}": OTHER_FLATS, "older/tomo": [OTHER_VIEWS]}
    source = folder({"p_{}": VIEWS, "ref_{}": FLATS, "dc_{}": DARKS} | others)
    assert "passed over the folders in scan: old, older" in check(source).notes


@pytest.mark.parametrize(
    "name",
    [
        lambda i: f"a_{'m' if i < 30 else 'p'}{abs(3 * i - 90):03}",
        lambda i: f"a_{'neg' if i < 8 else ''}{abs(3 * i - 24)}",
        lambda i: f"{11 + (50 + i) // 60}.{(50 + i) % 60:02}.10 {'AM' if i < 10 else 'PM'}",
        lambda i: f"at {12 if i < 10 else 1}-{(50 + i) % 60:02}-10 PM",
        lambda i: f"p_{i:03}_{180 + 170 * np.sin(i / 9):.1f}C",
    ],
    ids=["m and p", "neg", "noon", "one o'clock", "temperature"],
)
def test_words_beside_the_numbers(folder, check, name):
    names = tuple(name(i) for i in range(60))
    check(folder({names: VIEWS, "flat_{}": FLATS, "dark_{}": DARKS}), angles="0:180")


def test_a_series_that_runs_through_several_folders(folder, check, tomolith):
    names = tuple(f"{i // 55:03}/p_{i:03}" for i in range(60))
    source = folder({names: VIEWS, "flat_{}": FLATS, "dark_{}": DARKS})
    tomolith.refuses("ct", source, output="v.npy", status=1, saying=["--dataset '*/'"])
    check(source, dataset="*/")


@pytest.mark.parametrize(
    "names", [("a", "a@0001"), ("a", "a_X2"), ("a_MMStack_Pos0.ome", "a_MMStack_Pos0_1.ome")]
)
def test_a_stack_that_a_camera_split_in_two(folder, check, names):
    check(folder({names: [VIEWS[:40], VIEWS[40:]], "flat_{}": FLATS, "dark_{}": DARKS}))


def test_flats_from_before_and_after_are_all_taken(folder, check):
    series = {"s_{}": VIEWS, "s_flat_before_{}": FLATS, "s_flat_after_{}": FLATS, "dark": DARKS[:1]}
    assert "as flats: s_flat_before_0.tif to s_flat_after_2.tif" in check(folder(series)).notes


def test_a_folder_for_the_flags_that_holds_flats_and_darks(folder, check):
    series = {"x/flat_before_{}": FLATS + 5, "x/flat_after_{}": FLATS - 5, "x/dark_{}": DARKS}
    folder({"views/p_{}": VIEWS} | series)
    check("scan/views", flats="scan/x", darks="scan/x")


@pytest.mark.parametrize("order", ["DFV", "DFVF", "VFD", "FDVDF"])
def test_flats_and_darks_that_are_numbered_with_the_projections(folder, check, order):
    parts = [{"D": DARKS, "F": FLATS, "V": VIEWS}[letter] for letter in order]
    assert "60 projections" in check(folder({"s{:04}": np.concatenate(parts)})).notes


def test_an_object_that_drifts_into_view_leaves_no_flats(folder, tomolith):
    fading = np.clip(np.arange(60) / 8 - 0.4, 0, 1)[:, None, None]
    source = folder({"s{:04}": frames(SCAN.project(THREE)[:, None] * fading)})
    assert "flats and" not in " ".join(tomolith.summary("info", source)["notes"])


@pytest.mark.parametrize(
    ("views", "others"), [("oak", "pine"), ("s1", "s2"), ("pine", "white_oak"), ("DI_water", "oil")]
)
def test_two_scans_with_their_own_flats(folder, check, tomolith, views, others):
    series = {views + "_{}": VIEWS, views + "_flat_{}": FLATS, "dark_{}": DARKS}
    source = folder(series | {others + "_{}": OTHER_VIEWS, others + "_flat_{}": OTHER_FLATS})
    tomolith.refuses("ct", source, output="v.npy", status=1, saying=["--dataset"])
    check(source, dataset=views)


@pytest.mark.parametrize(
    ("series", "flag"),
    [
        ({"oak_flat_{}": FLATS, "pine_flat_{}": FLATS}, "--flats"),
        ({"run3_flat_{}": FLATS, "run4_flat_{}": OTHER_FLATS}, "--flats"),
        ({"scan2_flat_{}": OTHER_FLATS}, "--flats"),
        ({"oak_flat_{}": OTHER_FLATS, "oak_{}": OTHER_VIEWS[:5]}, "--flats"),
        ({"oak_flat_{}": OTHER_FLATS // 2}, "--flats"),
        ({"ref_{}": VIEWS[:3]}, "--flats"),
        ({"snapshot": FLATS[:1]}, "--flats"),
        ({"flat_{}": DARKS}, "--flats"),
        ({"flat_{}": FLATS, "dark_{}": FLATS}, "--darks"),
    ],
)
def test_what_cannot_be_decided_needs_a_flag(folder, check, tomolith, series, flag):
    source = folder({"scan1_{}": VIEWS} | series)
    tomolith.refuses("ct", source, output="v.npy", status=1, saying=[flag])
    assert flag in " ".join(tomolith.summary("info", source)["warnings"])
    check(source, flats=FLATS, darks=DARKS)


@pytest.mark.parametrize("views", ["p_{}", "tomo/p_{}"])
@pytest.mark.parametrize("slices", ["p_rec{:04}", "recon/r_{}"])
def test_a_reconstruction_beside_its_scan(folder, check, views, slices):
    volume = np.zeros((250, 2, 2), "f4")
    check(folder({views: VIEWS, slices: volume, "flat_{}": FLATS, "dark_{}": DARKS}))


def test_gaps_in_the_numbers_need_a_list_of_angles(folder, check, tomolith):
    kept = np.r_[:20, 23:60]
    names = tuple(f"p_{index:04}" for index in kept)
    source = folder({names: VIEWS[kept], "flat_{}": FLATS, "dark_{}": DARKS})
    for flags in ({}, {"angles": "0:180"}, {"angle_step": 3}):
        saying = ["p_0019.tif and p_0023.tif", "--angles FILE"]
        tomolith.refuses("ct", source, output="v.npy", status=1, saying=saying, **flags)
    degrees = SCAN.degrees[kept]
    check(source, VIEWS[kept], SCAN.but(listed=degrees), angles=degrees)


def test_one_counter_through_all_files_leaves_no_gap(folder, check):
    views = tuple(f"s_{index:05}_img" for index in np.r_[3:33, 36:66])
    flats = tuple(f"s_{index:05}_ref" for index in range(33, 36))
    check(folder({"s_{:05}_dar": DARKS, views: VIEWS, flats: FLATS}), angles="0:180")


GOLDEN = np.round(np.arange(60) * 222.49223595 % 360, 3)


@pytest.mark.parametrize(
    ("name", "degrees"),
    [
        (lambda i, angle: f"tomo_{angle:.4f}_{i:03}", GOLDEN),
        (lambda i, angle: f"iron_0070_{angle:07.3f}_{i:04}".replace(".", "_"), GOLDEN),
        (lambda i, angle: f"tilt_{angle:.1f}", np.delete(SCAN.degrees - 90, [7, 8])),
        (lambda i, angle: f"p{i}_{angle:g}deg", 30 - np.delete(SCAN.degrees, 7)),
    ],
    ids=["golden", "underscore", "tilt", "falling"],
)
def test_angles_in_the_names(folder, check, tomolith, name, degrees):
    scan = SCAN.but(listed=degrees)
    names = tuple(name(*view) for view in enumerate(degrees))
    source = folder({names: views_of(scan), "flat_{}": FLATS, "dark_{}": DARKS})
    assert "give the angles" in check(source, views_of(scan), scan).notes
    check(source, views_of(scan), scan, angles=degrees)
    tomolith.refuses("ct", source, output="v.npy", angles="0:360", status=1, saying=["--angles"])


def test_angles_in_a_log_with_labels(folder, check, tmp_path):
    scan = SCAN.but(listed=GOLDEN)
    lines = [" TIME STAMP  IMAGE TYPE   IMAGE COUNTER   COUNTS BM3 before image", ""] + [
        f"Sun Feb 10 00:22:{i:02} 2019   Projection:  {i}  angle: {angle}   Monitor 3 before:  {i}7"
        for i, angle in enumerate(GOLDEN)
    ]
    (tmp_path / "log.txt").write_text("\n".join(lines))
    source = folder({"p_{}": views_of(scan), "flat_{}": FLATS, "dark_{}": DARKS})
    check(source, views_of(scan), scan, angles="log.txt")


def test_a_file_in_a_sub_folder_is_part_of_the_input(folder, tomolith):
    source = folder({"p_{}": VIEWS, "flats/f_{}": FLATS})
    output = "scan/flats/f_1.tif"
    tomolith.refuses("ct", source, output=output, force=True, status=2, saying=[output])


@pytest.mark.parametrize(
    "card", ["HIERARCH stage/sp2_ry = b'{:.3f} deg'", "ROT     = {:20.3f} / [deg] sample stage"]
)
def test_fits_with_the_angle_in_a_motors_card(tmp_path, check, card):
    scan = SCAN.but(listed=GOLDEN)
    (tmp_path / "scan").mkdir()
    for name, stack in {"ct": views_of(scan), "ob": FLATS, "dc": DARKS}.items():
        for index, frame in enumerate(stack):
            cards = [
                *(f"{key:8}= {value:>20}" for key, value in FITS_KEYS.items()),
                f"TEMP    = {-index:20} / Actual temperature (degC)",
                "HIERARCH stage/sp2_rz = b'0.028 deg'",
                card.format(GOLDEN[index]),
                "END",
            ]
            header = "".join(line.ljust(80) for line in cards).ljust(2880).encode()
            values = (frame.astype("i4") - 32768).astype(">i2").tobytes().ljust(2880, b"\0")
            (tmp_path / f"scan/{name}_{index:05}.fits").write_bytes(header + values)
    result = check("scan", views_of(scan), scan)
    assert result.summary["format"] == "FITS folder"
    assert "took the angles from" in result.notes


def test_headers_are_read_on_several_threads(tomolith, reconstruct, folder, tmp_path):
    views = views_of(Scan(views=300, columns=64, pixel=1))
    name = folder({"tomo_{:03}": views, "flat_{}": FLATS, "dark_{}": DARKS})
    one, many = (reconstruct(name, threads=threads, **FLAGS).image for threads in (1, 4))
    assert np.array_equal(one, many)
    for index in (270, 280):
        (tmp_path / name / f"tomo_{index}.tif").write_bytes(b"II*\0\x08\0\0\0")
    tomolith.refuses("ct", name, output="v.npy", threads=4, status=1, saying=["tomo_270.tif"])
