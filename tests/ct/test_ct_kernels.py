"""Every kernel and memory path of a device, `check` and `bench`, and the limits of devices."""

import numpy as np
import pytest
from ct_support import (
    CURVED,
    DISC,
    FLAT,
    MU,
    PARALLEL,
    every_geometry,
    plain_fbp,
    relative,
    within,
)
from pytest import approx

PATHS = ["global", "readonly", "texture", "shared", "constant", "tensor", "mixed"]


@pytest.fixture(scope="module")
def checked(lasting_tomolith, device):
    return lasting_tomolith.summary("check", device=device, cases=2)["kernels"]


@pytest.fixture
def kernels(checked):
    """The back-projectors that can run here."""
    return [it for it in checked if it["operation"] == "backproject" and it["passed"]]


def test_check_holds_each_kernel_to_its_class(checked, kernels, device):
    for it in checked:
        assert it["failed"] == 0
        assert it["verdict"] == ("passed" if it["passed"] else "skipped")
        assert it["passed"] or "needs" in it["detail"]
        assert not it["passed"] or 0 <= it["error"] <= it["limit"]
        assert it["precision"] == "exact" or it["limit"] <= 6e-3
    assert all(
        it["error"] > 0 for it in kernels
    )  # a difference or a copy can be exact, but not these
    wanted = {"global"} if device == "cpu" else {"global", "texture", "shared"}
    assert {it["path"] for it in kernels} >= wanted


def test_check_prints_a_table(tomolith):
    table = tomolith.run("check", device="cpu", kernel="cpu-fftw", cases=1).stdout.splitlines()
    assert [line.split()[0] for line in table] == ["kernel", "cpu-fftw"]
    assert table[1].endswith("passed")


@every_geometry
@pytest.mark.parametrize("rows", [1, 19])
def test_every_kernel_against_float64(reconstruct, kernels, device, scan, rows):
    scan = scan.but(offset=1.3)
    projections = scan.rows(rows)
    expected = plain_fbp(projections[:, -1], scan)
    for it in kernels:
        result = reconstruct(projections, scan, kernel=it["kernel"], device=device)
        assert (result.summary["kernel"], result.summary["path"]) == (it["kernel"], it["path"])
        assert relative(result.image[-1], expected) < (1e-4 if it["precision"] == "exact" else 3e-3)


@every_geometry
def test_reference_kernel_against_float64(reconstruct, scan):
    noise = np.random.default_rng(2).normal(size=(scan.views, 128))
    image = reconstruct(noise, scan, kernel="cpu-reference", object_width=1).image
    assert relative(image, plain_fbp(noise, scan)) < 1e-4


@pytest.mark.parametrize("path", PATHS)
def test_path_is_used_or_refused(tomolith, reconstruct, save, kernels, device, path):
    sinogram = CURVED.project(DISC)
    if path in {it["path"] for it in kernels}:
        result = reconstruct(sinogram, CURVED, path=path, device=device)
        assert result.summary["path"] == path
        assert result.image[within(result.image, 0.5, 19)] == approx(MU, rel=0.005)
    else:
        flags = {"path": path, "device": device, "output": "v.npy"}
        tomolith.refuses("ct", save(sinogram), **flags, status=1, saying=[path])


def test_kernel_that_cannot_serve_says_why(tomolith, save, checked, device):
    name = save(PARALLEL.project(DISC))
    checked = [it for it in checked if it["operation"] == "backproject"]
    reasons = {"no-such-kernel": "no backproject kernel"}
    reasons |= {it["kernel"]: "exact" for it in checked if it["precision"] == "fast"}
    reasons |= {it["kernel"]: "cannot serve" for it in checked if not it["passed"]}
    for kernel, reason in reasons.items():
        flags = {"kernel": kernel, "precision": "exact", "device": device, "output": "v.npy"}
        tomolith.refuses("ct", name, **flags, status=1, saying=[kernel, reason])


@every_geometry
def test_fast_is_near_exact(reconstruct, kernels, device, scan):
    noisy = scan.rows(33) + np.random.default_rng(1).normal(0, 0.01, (scan.views, 33, 128))
    exact = reconstruct(noisy, scan, precision="exact", device=device)
    assert exact.summary["kernel"] in {it["kernel"] for it in kernels if it["precision"] == "exact"}
    assert relative(reconstruct(noisy, scan, device=device).image, exact.image) < 3e-3


def test_same_bits_for_any_threads_and_slabs(reconstruct, kernels, device):
    projections = CURVED.rows(37)
    for it in kernels:
        flags = {"kernel": it["kernel"], "size": 50, "voxel": 0.5, "device": device}
        whole = reconstruct(projections, CURVED, threads=1, **flags)
        slabs = reconstruct(projections, CURVED, threads=5, memory="12M", slab=11, **flags)
        part = reconstruct(projections, CURVED, threads=2, slices="30:33", **flags)
        assert slabs.summary["slab"] < whole.summary["slab"]
        assert np.array_equal(slabs.image, whole.image), it["kernel"]
        assert np.array_equal(part.image, whole.image[30:33]), it["kernel"]


@pytest.mark.parametrize("views", [1, 2561, 16385, 70000])
def test_many_views_of_a_small_detector(reconstruct, device, views):
    scan = PARALLEL.but(columns=8, views=views, pixel=8)
    projections = scan.rows(8)
    image = reconstruct(projections, scan, object_width=1, device=device).image
    assert relative(image[5], plain_fbp(projections[:, 5], scan)) < 3e-3


@pytest.mark.parametrize("scan", [PARALLEL, FLAT], ids=["parallel", "flat"])
def test_twenty_thousand_columns(reconstruct, device, scan):
    scan = scan.but(columns=20000, pixel=scan.pixel * 128 / 20000, views=60)
    image = reconstruct(scan.project(DISC), scan, size=32, voxel=1, device=device).image
    assert image[within(image, 1, 15)] == approx(MU, rel=0.005)


def test_without_a_gpu(tomolith, reconstruct, why_no_gpu):
    if not why_no_gpu:
        tomolith.environment["CUDA_VISIBLE_DEVICES"] = ""
    result = reconstruct(PARALLEL.project(DISC), PARALLEL, device=None)
    assert result.summary["device"] == "cpu"
    cause = next(it for it in result.summary["notes"] if "on the CPU" in it).split(": ", 1)[1]
    tomolith.refuses("ct", "scan.npy", device="cuda", output="v.npy", status=1, saying=[cause])


def test_bench_reports_updates_a_second(tomolith, kernels, device):
    timings = tomolith.summary("bench", "fan-slice", device=device)["timings"]
    sweeps = [it for it in timings if it["stage"] == "backproject"]
    assert {it["kernel"] for it in sweeps} == {it["kernel"] for it in kernels}
    assert "measured" in {it["kernel-origin"] for it in sweeps}
    for it in sweeps:
        assert (it["workload"], it["slices"], it["unit"]) == ("fan-slice", 1, "GUPS")
        assert it["rate"] * it["seconds"] == approx(512 * 512 * 1152 / 1e9)


def test_half_precision_takes_a_peak_in_any_view(reconstruct, device):
    """The scale is first guessed from every 16th view."""
    rows = PARALLEL.rows(70)
    rows[5, 1::3] *= 1e7
    rows[::16, 2::3] = 0
    flags = {"device": device, "object_width": 1}
    exact = reconstruct(rows, PARALLEL, precision="exact", **flags).image
    for path in ("tensor", "texture") if device == "cuda" else (None,):
        fast = reconstruct(rows, PARALLEL, path=path, **flags).image
        assert max(relative(*pair) for pair in zip(fast, exact, strict=True)) < 3e-3
