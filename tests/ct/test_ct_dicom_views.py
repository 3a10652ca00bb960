"""DICOM-CT-PD. The files come from pydicom and the format's own formulas, not from Tomolith."""

import struct

import numpy as np
import pydicom
import pytest
from dicom_support import BALLS, STUDY, WATER, Gantry, assert_valid, read_series, save_series

FLYING = ((0.004, 0, 0), (-0.004, 0, 0), (0.004, -1.2, 5), (-0.004, -1.2, 5))
SHORT = Gantry(views=6)


@pytest.mark.parametrize(
    "gantry",
    [
        Gantry(position=None, version=8, shifts=((0, 0, 0), (0, -1.2, 5)), mode="FFSZ"),
        Gantry(position="FFS", by_channel=False, feed=12, shifts=FLYING, mode="FFSXYZ"),
        Gantry(position="HFP", views_a_turn=120, flat=True, rows=11, central=(23.25, 5.5)),
        Gantry(position="HFDR", by_channel=False, shifts=FLYING[:2], mode="FFSXY"),
        Gantry(position="FFDL", views=120, feed=0, rows=30, central=(25.125, 15.5)),
        Gantry(
            position="FFP", views=120, feed=0, rows=30, central=(25, 15), shifts=((0.003, 0, 0),)
        ),
    ],
    ids=lambda it: it.position,
)
def test_each_ball_is_where_it_lies_in_the_patient(tomolith, tmp_path, gantry):
    save_series(gantry.files(gantry.project()), tmp_path / "views")
    summary = tomolith.summary("ct", "views", "-o", "volume.dcm")
    assert (summary["hounsfield"], summary["warnings"]) == (WATER, [])
    files, values, places = read_series(tmp_path / "volume.dcm")
    for mu, centre, radius in BALLS:
        distances = np.linalg.norm(places - gantry.in_patient(centre), axis=-1)
        near = distances < radius + 2
        mass = (
            (1 + values[near] / 1000).sum() * summary["voxel"] ** 2 * files[0].SpacingBetweenSlices
        )
        assert mass == pytest.approx(mu / WATER * 4 / 3 * np.pi * radius**3, rel=0.03)
        found = np.average(places[near], 0, weights=values[near] + 1000)
        assert found == pytest.approx(gantry.in_patient(centre), abs=0.1)
    assert files[0].ImageOrientationPatient == [1, 0, 0, 0, 1, 0]
    assert (files[0].StudyInstanceUID, files[0].RescaleType) == (STUDY, "HU")
    assert_valid(tmp_path / "volume.dcm")


def notes_on(tomolith, stated, integrals, **flags):
    save_series(stated.files(integrals), tomolith.folder / "views")
    return {
        word: " ".join(note for note in notes if word in note)
        for notes in [tomolith.summary("info", "views", **flags)["notes"]]
        for word in ("confirm", "contradict", "do not show")
    }


@pytest.mark.parametrize("position", ["HFS", "FFS"])
@pytest.mark.parametrize("wrong", [None, "rows", "in angle", "along z", "in radius"])
def test_rays_that_were_measured_twice_settle_each_sign(tomolith, position, wrong):
    true = Gantry(position=position, shifts=FLYING, mode="FFSXYZ", views=720, views_a_turn=-360)
    signs = [-1 if wrong == it else 1 for it in ("in angle", "along z", "in radius")]
    integrals = true.project()[:, :: -1 if wrong == "rows" else 1]
    integrals += np.random.default_rng(3).normal(0, 0.003, integrals.shape)
    notes = notes_on(tomolith, true.but(shifts=tuple(np.multiply(FLYING, signs))), integrals)
    for subject in ("rows", "in angle", "along z", "in radius"):
        assert subject in notes["contradict" if subject == wrong else "confirm"]


@pytest.mark.parametrize("noise", [0, 0.05])
def test_an_object_that_is_alike_along_z_leaves_the_manual_in_force(tomolith, noise):
    gantry = Gantry(shifts=((0, 0, 0), (0, -1.2, 0)), mode="FFSZ")
    level = gantry.but(rows=1, central=(gantry.central[0], 1), feed=0, shifts=((0, 0, 0),))
    rods = level.project([(mu, (x, y, 0), size) for mu, (x, y, _), size in BALLS])
    integrals = rods + np.random.default_rng(4).normal(0, noise, (360, 12, 48))
    notes = notes_on(tomolith, gantry, integrals)
    assert "rows and the sign of the spot's shift along z" in notes["do not show"]


def test_a_file_that_breaks_the_manual_gives_the_same_volume(tomolith, tmp_path):
    true = Gantry(shifts=((0, 0, 0), (0, -1.2, 5)), mode="FFSZ", central=(25.125, 6))
    other = true.but(shifts=((0, 0, 0), (0, 1.2, 5)), central=(25.125, 7))
    save_series(true.files(true.project()), tmp_path / "true")
    save_series(other.files(true.project()[:, ::-1]), tmp_path / "other")
    tomolith.run("ct", "true", output="true.npy")
    tomolith.run("ct", "other", output="mended.npy")
    assert tomolith.summary("compare", "mended.npy", "true.npy")["relative"] < 1e-4
    line = ("ct", "other", "-o", "stated.npy", "--conventions", "stated")
    tomolith.refuses(*line, status=1, saying=["upside down"])


@pytest.mark.parametrize(
    ("gantry", "level"),
    [
        (Gantry(), 11),
        (Gantry(views=800, views_a_turn=-240, shifts=FLYING, mode="FFSXYZ"), 11),
        (Gantry(views=120, feed=0, by_channel=False), 0),
    ],
)
def test_a_view_without_beam_is_left_out(tomolith, tmp_path, gantry, level):
    integrals = gantry.project([(WATER, (2, 1, 0), 24), *BALLS])
    integrals += np.random.default_rng(5).normal(0, 0.003, integrals.shape)
    save_series(gantry.files(integrals), tmp_path / "good")
    integrals[gantry.views // 2] = level + 0.001 * integrals[0]
    save_series(gantry.files(integrals), tmp_path / "bad")
    assert tomolith.summary("ct", "good", output="good.npy")["skip-views"] == "none"
    assert tomolith.summary("ct", "bad", output="bad.npy")["skipped-views"] == 1
    assert tomolith.summary("compare", "bad.npy", "good.npy")["relative"] < 0.01


def test_simulated_views_follow_the_formats_formulas(tomolith, tmp_path):
    """Each ball of the true volume, projected by the geometry in the headers, gives the pixels."""
    tomolith.run(
        "simulate", "ct", output="views.dcm", truth="truth.dcm", phantom="balls", center=30.25,
        shape="12,24,64", angles="0:540", helix=30, spot_shifts="0,0,0/1,-4,2", voxel=2,
        slice_count=38,
    )  # fmt: skip
    _, values, places = read_series(tmp_path / "truth.dcm")
    for path in sorted((tmp_path / "views.dcm").iterdir())[4:8]:
        file = pydicom.dcmread(path)
        tags = [0x70311001, 0x70311002, 0x70311003, 0x70311031, 0x7033100B, 0x7033100C, 0x7033100D]
        phi, z, rho, distance, dphi, dz, drho, across, down = (
            np.frombuffer(file.get_item(tag).value, "<f4")[0]
            for tag in [*tags, 0x70291002, 0x70291006]
        )
        central = struct.unpack("<2f", file.get_item(0x70311033).value)
        assert file.get_item(0x7033100E).value == b"FFSXYZ"
        # The shadow of each voxel is found by walking from the spot to the detector's cylinder.
        points = places[values > -1000] * (1, -1, 1)
        turn = np.array([[np.cos(phi), np.sin(phi), 0], [np.sin(phi), -np.cos(phi), 0], [0, 0, 1]])
        spot = [-(rho + drho) * np.sin(phi + dphi), (rho + drho) * np.cos(phi + dphi), z + dz]
        start, ray = turn @ spot + (0, rho, -z), (points - spot) @ turn.T
        a, b = (ray[:, :2] ** 2).sum(1), ray[:, :2] @ start[:2]
        scale = (np.sqrt(b**2 + a * (distance**2 - start[:2] @ start[:2])) - b) / a
        hit = start + scale[:, None] * ray
        channel = central[0] + np.arctan2(hit[:, 0], hit[:, 1]) * distance / across
        row = central[1] - hit[:, 2] / down
        weights = (values[values > -1000] + 1000) * scale**2 * (np.abs(row - 12.5) < 12)
        view = file.pixel_array * float(file.RescaleSlope) + float(file.RescaleIntercept)
        expected = [np.average(it, weights=weights) for it in (channel, row)]
        found = [np.average(it + 1, weights=view) for it in np.indices(view.shape)]
        assert found == pytest.approx(expected, abs=0.08)


def test_a_simulated_scan_needs_no_flags(tomolith):
    flags = {"shape": "360,8,48", "angles": "0:1080", "helix": 20}
    tomolith.run("simulate", "ct", output="views.dcm", phantom="disc", noise=True, **flags)
    summary = tomolith.summary("ct", "views.dcm", output="volume.dcm", slices="4:6")
    values = read_series(tomolith.folder / "volume.dcm")[1]
    assert values[:, 16:32, 16:32].mean() == pytest.approx(0, abs=10)
    assert "--range" not in " ".join(summary["notes"])
    assert_valid(tomolith.folder / "views.dcm", "RawData")


def test_no_slice_is_said_to_be_thinner_than_a_row(tomolith, tmp_path):
    gantry = Gantry()
    save_series(gantry.files(gantry.project()), tmp_path / "views")
    tomolith.run("ct", "views", output="volume.dcm", voxel=0.3, size=8, slice_count=2)
    file = read_series(tmp_path / "volume.dcm")[0][0]
    assert (file.SpacingBetweenSlices, file.SliceThickness) == pytest.approx((0.3, 1.9 / 1.8))
    tomolith.refuses("project", "views", output="none.h5", status=1, saying=["a scanner"])


def test_the_real_view(tomolith, measured):
    folder = measured("ct/dicom-ct-pd-siemens")
    for name in (folder, folder / "view_07860.dcm"):
        summary = tomolith.summary("info", name)
        assert (summary["format"], summary["file-shape"]) == ("DICOM-CT-PD", [1, 32, 736])
        assert [summary["low"], summary["high"]] == pytest.approx([-0.01127, 5.35314], abs=1e-5)
        assert (summary["source-axis"], summary["source-detector"]) == (595, 1085.6)
        # The channels are reversed, and the spot is shifted by 0.2 mm.
        shift = 0.2 * (1085.6 - 595) / 595 / 1.2858393
        assert summary["center"] == pytest.approx(736 - 369.625 - shift, abs=1e-4)
        assert summary["center-row"] == 15.5
        assert summary["pixel"] == pytest.approx([1.2858393, 2.1894455])
        assert (summary["detector"], summary["metadata"]["water-per-mm"]) == ("curved", 0.0192)


@pytest.mark.parametrize(
    ("tag", "value", "saying"),
    [
        ("InstanceNumber", 7010, "gap"),
        ("InstanceNumber", 7002, "duplicate"),
        ("SeriesInstanceUID", "2.25.99", "another series"),
        ("PatientID", "other", "another PatientID"),
        (0x70331063, b"\2\0", "--dataset spectrum1"),
        (0x70311031, struct.pack("<f", 181), "another ConstantRadialDistance"),
        (0x70311002, struct.pack("<f", np.nan), "damaged DetectorFocalCenterAxialPosition"),
        (0x7033100B, struct.pack("<f", 0.5), None),
    ],
)
def test_a_view_that_does_not_fit_is_named(tomolith, tmp_path, tag, value, saying):
    files = SHORT.files(SHORT.project())
    files[5].add_new(
        tag, pydicom.datadict.dictionary_VR(tag) if isinstance(tag, str) else "OB", value
    )
    odd = save_series(files, tmp_path / "views")[5]
    if saying:
        tomolith.refuses("ct", "views", output="out.dcm", status=1, saying=[odd.name, saying])
    else:  # Half a radian can only be the other dictionary's shift along z.
        assert "version 8" in " ".join(tomolith.summary("info", "views")["notes"])


def test_views_without_the_logarithm_need_their_open_beam(tomolith, tmp_path):
    files = SHORT.files(np.exp(-SHORT.project()))
    for file in files:
        file[0x70391009].value = b"NO"
    save_series(files, tmp_path / "views")
    tomolith.refuses("ct", "views", output="out.dcm", status=1, saying=["LogFlag", "--flats"])
