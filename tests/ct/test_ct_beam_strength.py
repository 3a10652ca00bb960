"""A beam whose strength changes, as the air or a monitor shows it."""

import h5py
import numpy as np
import pytest
from cone_beam_support import BALLS, CONE
from ct_support import FLAT, MU, PARALLEL, THREE, relative

DARK, OPEN = 300, 20000
WIDE = PARALLEL.but(views=90)
# It covers the detector, so only a monitor shows the beam.
INTERIOR = WIDE.project([(2, 1, 50, MU / 2), *THREE])[:, None] * np.ones((2, 1))


def strengths(count):
    return np.linspace(1.1, 0.9, count) * np.random.default_rng(0).normal(1, 0.03, count)


def counts(integrals, beam):
    beam = np.reshape(beam, (-1,) + (1,) * (integrals.ndim - 1))
    return DARK + OPEN * beam * np.exp(-integrals)


@pytest.mark.parametrize(
    ("scan", "flags"),
    [
        (FLAT.but(stop=230, views=230), {}),
        (FLAT.but(offset=40), {}),
        (PARALLEL, {"beam_hardening": "1,0.3"}),
        (CONE.but(stop=220), {"skip_views": "7", "views": "1:90", "flip_columns": True, "bin": 2}),
    ],
    ids=["short fan", "offset detector", "hardening", "cone"],
)
def test_fbp_follows_the_air(reconstruct, scan, flags, device):
    integrals = scan.project(BALLS if hasattr(scan, "tilt") else THREE)
    beam = strengths(scan.views)
    flags = flags | {"flats": DARK + OPEN, "darks": DARK, "device": device}
    steady, made = (reconstruct(counts(integrals, it), scan, **flags) for it in (1, beam))
    left = reconstruct(counts(integrals, beam), scan, air_level=0, **flags)
    assert relative(made.image, steady.image) < min(0.004, relative(left.image, steady.image) / 3)
    assert "changing beam" in made.notes
    assert "changing beam" not in steady.notes


def save_nxtomo(path, keys, beam, control, views=INTERIOR):
    integrals = np.zeros((len(keys), *INTERIOR.shape[1:]))
    integrals[keys == 0] = views
    angles = np.zeros(len(keys))
    angles[keys == 0] = WIDE.degrees
    with h5py.File(path, "w") as file:
        entry = file.create_group("entry")
        entry["definition"] = "NXtomo"
        entry["instrument/detector/data"] = counts(integrals, beam * (keys != 2)).astype("f4")
        entry["instrument/detector/image_key"] = keys
        entry.create_dataset("sample/rotation_angle", data=angles).attrs["units"] = "deg"
        entry["control/data"] = control
    return path


KEYS = np.array([2, 1, 1] + [0] * WIDE.views + [1, 1])
PLACED = {"pixel": WIDE.pixel, "center": WIDE.center, "object_width": 1.6}


@pytest.fixture
def steady(reconstruct):
    return reconstruct(INTERIOR, WIDE, object_width=1.6).image


@pytest.mark.parametrize("flags", [{}, {"flat_mode": "mean"}])
def test_nxtomo_control_data(reconstruct, tmp_path, steady, flags, device):
    beam = strengths(len(KEYS))
    path = save_nxtomo(tmp_path / "a.nx", KEYS, beam, 0.2 * beam)
    flags = flags | PLACED | {"device": device, "precision": "exact"}
    made = reconstruct(path, **flags)
    assert relative(made.image, steady) < 1e-4
    assert "divided by the monitor" in made.notes
    assert relative(reconstruct(path, monitor="none", **flags).image, steady) > 1e-3


def test_the_air_takes_out_what_interpolated_flats_leave(reconstruct, tmp_path):
    views = WIDE.project(THREE)[:, None] * np.ones((2, 1))
    flags = {"pixel": WIDE.pixel, "center": WIDE.center, "method": "cgls", "iterations": 6}
    flags["skip_views"] = "3"
    fading = np.linspace(1.2, 0.8, len(KEYS))
    flicker = np.where(KEYS == 0, 1 + 0.04 * np.sin(2.0 * np.arange(len(KEYS))), 1)
    steady, faded, made = (
        reconstruct(save_nxtomo(tmp_path / "a.nx", KEYS, beam, [], views), **flags)
        for beam in (1, fading, fading * flicker)
    )
    assert "changing beam" not in faded.notes
    assert "changing beam" in made.notes
    assert relative(made.image, steady.image) < 0.005


@pytest.mark.parametrize(
    "control",
    [strengths(len(KEYS)), np.full(len(KEYS), 0.2), np.full(len(KEYS), -1), [np.nan] * 95, [1, 2]],
    ids=["already divided", "steady", "negative", "nan", "short"],
)
def test_a_monitor_that_says_nothing_is_not_used(reconstruct, tmp_path, steady, control):
    made = reconstruct(save_nxtomo(tmp_path / "a.nx", KEYS, 1, control), **PLACED)
    assert relative(made.image, steady) < 1e-4
    assert "divided by" not in made.notes
    assert made.warnings == ""


@pytest.mark.parametrize("kind", ["dxchange", "sinograms", "text", "attenuation"])
def test_a_reading_for_each_view(reconstruct, tmp_path, steady, kind):
    beam = strengths(WIDE.views)
    beam /= beam.mean()
    source, flags = counts(INTERIOR, beam), {"flats": DARK + OPEN, "darks": DARK}
    if kind in ("dxchange", "sinograms"):
        with h5py.File(tmp_path / "a.h5", "w") as file:
            data = source.swapaxes(0, 1) if kind == "sinograms" else source
            axes = "y:theta:x" if kind == "sinograms" else "theta:y:x"
            file.create_dataset("exchange/data", data=data).attrs["axes"] = axes
            file["measurement/instrument/source/current"] = 200 * beam
        source = tmp_path / "a.h5"
    else:
        lines = "".join(f"{view};{7 * it:.6f}\r\n" for view, it in enumerate(beam))
        (tmp_path / "monitor.csv").write_text("view;I0\r\n" + lines)
        if kind == "attenuation":
            source, flags = INTERIOR - np.log(beam)[:, None, None], {}
        flags["monitor"] = "monitor.csv"
    assert relative(reconstruct(source, WIDE, object_width=1.6, **flags).image, steady) < 1e-4


@pytest.mark.parametrize(
    ("readings", "saying"), [(np.ones(93), "93 readings"), (-np.ones(90), "above 0")]
)
def test_a_wrong_list_is_refused(tomolith, save, readings, saying):
    flags = WIDE.flags() | {"monitor": save(readings, "monitor.npy"), "output": "v.npy"}
    tomolith.refuses("ct", save(INTERIOR), status=1, saying=["--monitor", saying], **flags)
