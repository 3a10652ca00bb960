"""Floats with no flats are taken for what they are."""

import numpy as np
import pytest
from ct_support import FLAT, PARALLEL, counts_of, relative

DISCS = [(0, 0, 24, 0.02), (9, -6, 5, 0.03), (-11, 8, 3, -0.015)]
OFFSET = FLAT.but(offset=-45)


@pytest.mark.parametrize("scan", [PARALLEL, FLAT, OFFSET], ids=["parallel", "fan", "offset"])
@pytest.mark.parametrize(("level", "kind"), [(1, "transmission"), (700, "counts")])
@pytest.mark.parametrize("strength", [0.1, 4])
def test_transmission_and_counts(reconstruct, scan, level, kind, strength):
    integrals = strength * scan.project(DISCS)
    integrals += np.random.default_rng(0).normal(0, 0.002, integrals.shape)
    wanted, made = (reconstruct(it, scan) for it in (integrals, level * np.exp(-integrals)))
    assert (wanted.summary["values"], made.summary["values"]) == ("attenuation", kind)
    assert relative(made.image, wanted.image) < 0.02
    assert made.warnings == ""


@pytest.mark.parametrize(
    ("discs", "where", "value"),
    [
        (DISCS, np.s_[..., 60:63], -1),
        (DISCS, np.s_[..., 60:63], 65535),
        (DISCS, np.s_[..., :7], 0),
        (DISCS, np.s_[:, 1], -1),
        (DISCS, np.s_[..., :5], np.random.default_rng(0).normal(0.05, 0.01, (180, 3, 5))),
        (DISCS, np.s_[..., 30:32], np.random.default_rng(0).normal(3, 0.1, (180, 3, 2))),
        (DISCS, np.s_[60:90], 0),
        ([(x, y, radius, mu / 25) for x, y, radius, mu in DISCS], np.s_[:0], 0),
        ([(10, 3, 1.5, 0.3)], np.s_[:0], 0),
        ([(12, 0, 25, 0.02)], np.s_[:0], 0),
    ],
    ids=[
        "gap",
        "marked gap",
        "border",
        "row",
        "shade",
        "hot",
        "blank",
        "faint",
        "small",
        "passing the edge",
    ],
)
def test_transmission_with_flaws_and_noise(reconstruct, discs, where, value):
    values = counts_of(PARALLEL.project(discs)[:, None].repeat(3, axis=1), 400, seed=1) / 400
    values[where] = value
    assert reconstruct(values, PARALLEL, size=8).summary["values"] == "transmission"


@pytest.mark.parametrize("radius", [28, 30, 31])
@pytest.mark.parametrize("photons", [400, 9000])
def test_a_narrow_margin_of_air_shows_the_open_beam(reconstruct, radius, photons):
    tube = PARALLEL.project([(0, 0, radius, 0.06), (0, 0, radius - 1, -0.06)])
    counts = counts_of(tube[:, None].repeat(3, axis=1), photons, seed=1)
    assert reconstruct(counts, PARALLEL).summary["flats"] == pytest.approx(photons, rel=0.01)


def test_percentages_behind_dense_matter(reconstruct):
    counts = counts_of(PARALLEL.project([*DISCS, (8, 5, 4, 0.8)]), 30000, seed=1)
    made = reconstruct(counts / 300, PARALLEL)
    assert relative(made.image, reconstruct(counts, PARALLEL, flats=30000).image) < 0.01


def test_transmission_without_air_on_an_offset_detector(tomolith, save):
    values = np.exp(-OFFSET.project([(0, 0, 60, 0.008), *DISCS[1:]]))
    flags = OFFSET.flags() | {"output": "v.npy"}
    tomolith.refuses("ct", save(values), status=1, saying=["--values"], **flags)


@pytest.mark.parametrize("dtype", ["u2", "f4"])
def test_counts_behind_a_wide_object_need_flats(tomolith, save, dtype):
    counts = counts_of(PARALLEL.project([(0, 0, 58, 0.009), *DISCS[1:]]), 9000, seed=1)
    flags = PARALLEL.flags() | {"output": "v.npy"}
    tomolith.refuses("ct", save(counts.astype(dtype)), status=1, saying=["--flats"], **flags)


@pytest.mark.parametrize(
    "discs",
    [
        [(0, 0, 60, 0.008), *DISCS[1:]],
        [(0, 0, 30, 0.05), (0, 0, 27, -0.05)],
        [(3, 0, 9, -0.02), (-16, 4, 4, 0.02)],
    ],
    ids=["interior", "tube", "signed"],
)
def test_attenuation_stays(reconstruct, discs):
    assert reconstruct(PARALLEL.project(discs), PARALLEL).summary["values"] == "attenuation"


def test_transmission_with_no_air_in_sight_is_refused(tomolith, save):
    scan = save(np.exp(-PARALLEL.project([(0, 0, 36, 0.02), *DISCS[1:]])))
    flags = PARALLEL.flags() | {"output": "v.npy"}
    tomolith.refuses("ct", scan, status=1, saying=["--values"], **flags)
    tomolith.run("ct", scan, values="transmission", **flags)


@pytest.mark.parametrize("flicker", [0, 0.03])
@pytest.mark.parametrize(
    ("scan", "discs"),
    [
        (PARALLEL, DISCS),
        (OFFSET, DISCS),
        (FLAT, [(10, 3, 1.5, 0.3)]),
        (PARALLEL, [(2, 0, 50, 0.02)]),
    ],
    ids=["parallel", "offset", "small", "interior"],
)
def test_a_wholly_negative_object_needs_a_flag(tomolith, save, scan, discs, flicker):
    random = np.random.default_rng(0)
    logs = random.normal(-scan.project(discs), 0.005) + random.normal(0, flicker, (scan.views, 1))
    saying = ["--negate", "--values attenuation"]
    tomolith.refuses("ct", save(logs), output="v.npy", status=1, saying=saying, **scan.flags())


@pytest.mark.parametrize("flags", [{}, {"bin": 2}, {"method": "cgls", "iterations": 3}])
def test_negated_logarithms_are_attenuation(reconstruct, flags):
    integrals = PARALLEL.project(DISCS)
    made = reconstruct(-integrals, PARALLEL, negate=True, **flags)
    assert relative(made.image, reconstruct(integrals, PARALLEL, **flags).image) < 1e-6


def test_negative_attenuation_keeps_its_sign(reconstruct):
    integrals = PARALLEL.project(DISCS)
    made = reconstruct(-integrals, PARALLEL, values="attenuation")
    assert relative(made.image, -reconstruct(integrals, PARALLEL).image) < 1e-3


@pytest.mark.parametrize(
    ("discs", "air"),
    [([(-12, 0, 8, -0.05), (14, 5, 4, 0.01)], 0), (DISCS, -3)],
    ids=["mostly lost", "negative air"],
)
def test_other_negative_values_need_no_flag(reconstruct, discs, air):
    integrals = PARALLEL.project(discs) + air
    wanted = reconstruct(integrals, PARALLEL, values="attenuation")
    assert relative(reconstruct(integrals, PARALLEL).image, wanted.image) < 1e-6


def test_counts_cannot_be_negated(tomolith, save):
    flags = {"negate": True, "values": "counts", "output": "v.npy"}
    tomolith.refuses("ct", save(PARALLEL.project(DISCS)), status=2, saying=["--negate"], **flags)
