"""The solvers' data terms and priors, against float64 minima of the same objectives."""

import numpy as np
import pytest
import tomolith as tl
from pytest import approx

SIZE, VIEWS = 12, 24
SLICE = tl.Geometry(np.linspace(0, np.pi, VIEWS, endpoint=False), 18, size=SIZE)
EXACT = {"support": "volume", "precision": "exact", "tolerance": 0, "nonnegative": False}


def relative(found, wanted):
    return np.linalg.norm(found - wanted) / np.linalg.norm(wanted)


@pytest.fixture(scope="module")
def matrix():
    units = np.eye(SIZE * SIZE, dtype=np.float32).reshape(-1, SIZE, SIZE)
    rays = tl.project(units, SLICE, precision="exact", device="cpu")
    return rays.transpose(0, 2, 1).reshape(-1, SIZE * SIZE).astype(float)


@pytest.fixture(scope="module")
def noisy(matrix):
    """[view][row][column], of three slices."""
    blocks = np.zeros((3, SIZE, SIZE))
    blocks[:, 2:10, 3:9], blocks[1:, 4:7, 4:7] = 0.1, 0.25
    rays = (matrix @ blocks.reshape(3, -1).T).reshape(VIEWS, -1, 3).transpose(0, 2, 1)
    return (rays + np.random.default_rng(0).normal(0, 0.05, rays.shape)).astype(np.float32)


@pytest.fixture(scope="module")
def weights(noisy):
    made = np.random.default_rng(1).uniform(0.5, 3, noisy.shape).astype(np.float32)
    made[3], made[:, :, 7] = 0, 0
    return made


def normal_equations(matrix, rays, weights):
    """A'WA and A'Wb for each slice."""
    rays, weights = (it.transpose(1, 0, 2).reshape(it.shape[1], -1) for it in (rays, weights))
    return np.stack([matrix.T * row @ matrix for row in weights]), (weights * rays) @ matrix


def minimum(matrix, rays, weights, strength, threshold, axes):
    """By the primal-dual method of Chambolle and Pock, with exact steps on the data term."""
    normal, right = normal_equations(matrix, rays, weights)
    step = 0.02
    inverse, dual_step = np.linalg.inv(np.eye(SIZE * SIZE) + step * normal), 1 / (12 * step)
    x = ahead = np.zeros((len(right), SIZE, SIZE))
    dual = np.zeros((len(axes), *x.shape))
    for _ in range(1500):
        slopes = [np.diff(ahead, axis=it, append=ahead.take([-1], it)) for it in axes]
        dual = (dual + dual_step * np.stack(slopes)) / (1 + dual_step * threshold / strength)
        dual /= np.maximum(np.linalg.norm(dual, axis=0) / strength, 1)
        pull = sum(np.diff(part, axis=it, prepend=0) for part, it in zip(dual, axes, strict=True))
        moved = (x + step * pull).reshape(right.shape) + step * right
        last, x = x, (inverse @ moved[..., None]).reshape(x.shape)
        ahead = 2 * x - last
    return x


@pytest.mark.parametrize("across", [False, True])
@pytest.mark.parametrize(("method", "threshold"), [("tv", None), ("mbir", 0.02)])
def test_the_minimum_is_reached(matrix, noisy, weights, device, method, threshold, across):
    spoiled = np.where(weights > 0, noisy, 1e6)
    found = tl.solve(
        spoiled, SLICE, method, weights=weights, tv_weight=0.4, huber_threshold=threshold,
        across_slices=across, iterations=600, device=device, **EXACT,
    )  # fmt: skip
    wanted = minimum(matrix, noisy, weights, 0.4, threshold or 0, (0, 1, 2) if across else (1, 2))
    assert relative(found, wanted) < 5e-4


@pytest.mark.parametrize(
    ("method", "flags", "is_weighted"),
    [
        ("tv", {}, False),
        ("tv", {"weighting": "counts"}, True),
        ("mbir", {"huber_threshold": 0.02, "across_slices": False}, True),
    ],
)
def test_the_weights_of_counts(matrix, noisy, device, method, flags, is_weighted):
    rays, settings = 3 * noisy, {"iterations": 1000, "device": device, **EXACT, **flags}
    passed = np.exp(-np.maximum(rays, 0))
    mean = (passed * rays**2).sum((0, 2), keepdims=True) / (rays**2).sum((0, 2), keepdims=True)
    weights = np.minimum(2 * passed / mean, 1) if is_weighted else np.ones_like(rays)
    found = tl.solve(1000 * np.exp(-rays), SLICE, method, flats=1000, tv_weight=1.2, **settings)
    wanted = minimum(matrix, rays, weights, 1.2, flags.get("huber_threshold", 0), (1, 2))
    assert relative(found, wanted) < 5e-4


def discs(views, degrees):
    """A scan without noise, and the slice that it was projected from."""
    scan = tl.Geometry(np.deg2rad(np.linspace(0, degrees, views, endpoint=False)), 64)
    line, column = np.ogrid[-31.5:32, -31.5:32]
    parts = [(0.02, 0, 0, 27), (0.02, 12, -5, 7), (-0.01, -9, 8, 9)]
    image = sum(mu * (np.hypot(column - x, line - y) < radius) for mu, x, y, radius in parts)
    return tl.project(image.astype(np.float32), scan, device="cpu"), scan, image


def test_tv_fills_in_a_missing_wedge(device):
    """The minima themselves have errors of 0.047 and 0.052."""
    rays, scan, image = discs(180, 180)
    fewer = scan.replace(angles_rad=scan.angles_rad[:120])
    assert relative(tl.solve(rays[:120], fewer, "tv", device=device), image) < 0.05
    masked = tl.solve(rays, scan, "tv", weights=np.arange(180)[:, None] < 120, device=device)
    assert relative(masked, image) < 0.055


@pytest.mark.parametrize("method", ["tv", "mbir"])
def test_the_default_stop_is_near_the_minimum(device, method):
    rays, scan, _ = discs(360, 360)
    rays += np.random.default_rng(0).normal(0, 0.01, rays.shape).astype(np.float32)
    wanted = tl.solve(rays, scan, method, iterations=60, tolerance=0, device=device)
    half = {"weights": np.arange(64) >= 26}
    solver = tl.Solver(scan, method, device=device)
    for keywords, limit in (({}, 0.003), ({"start": "zero"}, 0.003), (half, 0.02)):
        assert relative(solver(rays, **keywords), wanted) < limit
        assert solver.report.iterations < 20


def test_a_slice_of_air_stops(device):
    rays, scan, _ = discs(180, 180)
    solver = tl.Solver(scan, "tv", device=device)
    solver(np.random.default_rng(0).normal(0, 0.01, rays.shape).astype(np.float32))
    assert solver.report.converged == 1
    assert solver.report.iterations < 30


def test_cgls_finds_weighted_least_squares(matrix, noisy, weights, device):
    found = tl.solve(noisy, SLICE, "cgls", weights=weights, iterations=300, device=device, **EXACT)
    normal, right = normal_equations(matrix, noisy, weights)
    assert relative(found.reshape(3, -1), np.linalg.solve(normal, right[..., None])[..., 0]) < 2e-3


@pytest.mark.parametrize("method", ["sirt", "cgls", "mlem"])
def test_a_masked_view_is_as_good_as_none(noisy, device, method):
    kept, settings = np.arange(VIEWS) % 5 > 0, {"iterations": 5, "tolerance": 0, "device": device}
    settings |= {"precision": "exact", "support": "volume"}
    masked = tl.Solver(SLICE, method, **settings)
    fewer = tl.Solver(SLICE.replace(angles_rad=SLICE.angles_rad[kept]), method, **settings)
    assert relative(masked(noisy, weights=kept[:, None, None]), fewer(noisy[kept])) < 1e-4
    assert masked.report.residual == approx(fewer.report.residual, rel=1e-3)


def test_sart_passes_over_masked_rays(matrix, device):
    disc = 0.1 * (np.hypot(*np.ogrid[-5.5:6, -5.5:6]) < 4)
    mask = np.random.default_rng(0).random((VIEWS, 18)) > 0.2
    rays = np.where(mask, (matrix @ disc.ravel()).reshape(mask.shape), 9)
    found = tl.solve(rays, SLICE, "sart", weights=mask, iterations=600, tolerance=0, device=device)
    assert relative(found, disc) < 0.02


def test_a_denoiser_that_shrinks_is_a_ridge(matrix, noisy, device):
    """Whatever the strength, the data term's gradient is then a multiple of x, and the multiple is
    in proportion to the shrinking and halves with each step of sharpness."""
    normal, right = normal_equations(matrix, noisy, np.ones_like(noisy))

    def ridge(denoiser, **more):
        x = tl.solve(
            noisy, SLICE, "mbir", denoiser=denoiser, iterations=300, device=device, **EXACT, **more
        ).reshape(right.shape)
        gradient = right - (normal @ x[..., None])[..., 0]
        factor = np.vdot(gradient, x) / np.vdot(x, x)
        assert relative(gradient, factor * x) < 1e-3
        return factor

    half = ridge(lambda volume: volume / 2)
    assert half > 1
    assert ridge(np.zeros_like) == approx(2 * half, rel=1e-3)
    assert ridge(np.zeros_like, sharpness=1) == approx(half, rel=1e-3)


JOB = {"angles": "0:180", "center": 8.5, "size": SIZE, "values": "attenuation", "air_level": 0}
JOB |= {"bad_pixels": "none", "iterations": 20} | EXACT


def test_a_job_takes_a_denoiser(noisy, device):
    def halve(volume):
        return volume / 2

    wanted = tl.solve(noisy, SLICE, "mbir", denoiser=halve, iterations=20, device=device, **EXACT)
    with tl.Job("ct", noisy, method="mbir", device=device, **JOB) as job:
        huber = job.run().volume
        job.update(denoiser=halve)
        result = job.run()
        assert relative(result.volume, wanted) < 1e-4 < 0.05 < relative(huber, wanted)
        assert (result.summary["denoiser"], result.summary["tv-weight"]) == (True, None)
        with pytest.raises(ValueError, match="only --method mbir"):
            job.update(method="tv")
        job.update(denoiser=lambda volume: {}[0])
        with pytest.raises(KeyError):
            job.run()
        job.update(denoiser=None)
        assert np.array_equal(job.run().volume, huber)
    in_slabs = tl.reconstruct(noisy, denoiser=halve, slab=1, device=device, **JOB)
    assert relative(in_slabs.volume, wanted) < 1e-4
    with pytest.raises(ValueError, match="no use for --tv-weight"):
        tl.reconstruct(noisy, denoiser=halve, tv_weight=1, **JOB)


def test_a_job_resumes_only_with_its_denoiser(noisy, tmp_path):
    np.save(tmp_path / "scan.npy", noisy)
    flags = JOB | {"method": "mbir", "slab": 1, "iterations": 2, "device": "cpu"}
    calls = []

    def failing(volume):
        calls.append(1 / (8 - len(calls)))
        return volume / 2

    def run(**more):
        return tl.reconstruct(tmp_path / "scan.npy", **flags, **more)

    files = {"output": tmp_path / "volume.npy", "resume": True}
    with pytest.raises(ZeroDivisionError):
        run(denoiser=failing, **files)
    with pytest.raises(ValueError, match="had a denoiser"):
        run(**files)
    assert run(denoiser=lambda it: it / 2, **files).summary["resumed"]
    assert np.array_equal(np.load(files["output"]), run(denoiser=lambda it: it / 2).volume)


def test_a_denoiser_gets_tensors(noisy, device):
    torch = pytest.importorskip("torch")
    rays, seen = torch.from_numpy(noisy).to(device), []
    settings = {"iterations": 3, "tolerance": 0, "device": device}

    def halve(volume):
        seen.append(volume.device)
        return volume.mul_(0.5)

    found = tl.solve(rays, SLICE, "mbir", denoiser=halve, **settings)
    assert seen == [rays.device] * 4
    wanted = tl.solve(noisy, SLICE, "mbir", denoiser=lambda it: it / 2, **settings)
    assert relative(found.cpu().numpy(), wanted) < 1e-5


def test_progress_has_the_residual(noisy, matrix, device):
    for run in (
        lambda **it: tl.solve(noisy, SLICE, "sirt", **it),
        lambda **it: tl.reconstruct(noisy, angles="0:180", center=8.5, method="mbir", **it),
    ):
        told = []
        run(iterations=4, tolerance=0, device=device, progress=told.append)
        residuals = {it.iteration: it.residual for it in told if it.iteration}
        assert sorted(residuals) == [1, 2, 3, 4]
        assert 0.02 < residuals[4] < residuals[1] < 1


@pytest.mark.parametrize(
    ("method", "keywords", "kind", "saying"),
    [
        ("tv", {"weights": -1}, ValueError, "0 or above"),
        ("sirt", {"weights": np.nan}, ValueError, "finite"),
        ("sirt", {"weights": np.ones(5)}, ValueError, "do not fit"),
        ("tv", {"denoiser": abs}, ValueError, "only MBIR"),
        ("mbir", {"denoiser": lambda it: None}, ValueError, "must return"),
        ("mbir", {"denoiser": lambda it: {}[0]}, KeyError, "0"),
        ("mbir", {"denoiser": abs, "tv_weight": 1}, ValueError, "no denoiser"),
        ("mbir", {"sharpness": 1, "tv_weight": 1}, ValueError, "no tv_weight"),
        ("mbir", {"sharpness": 99}, ValueError, "sharpness"),
        ("mbir", {"huber_threshold": 0}, ValueError, "above 0"),
        ("sirt", {"across_slices": True}, ValueError, "tv"),
    ],
)
def test_refusals(noisy, method, keywords, kind, saying):
    with pytest.raises(kind, match=saying):
        tl.solve(noisy, SLICE, method, **keywords)
