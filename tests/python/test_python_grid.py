"""Geometries whose slices are rectangles, or have a spacing and a thickness of their own."""

import numpy as np
import pytest
import tomolith

TURN = np.linspace(0, 2 * np.pi, 40, endpoint=False)
SOURCE = {"source_axis_mm": 100, "source_detector_mm": 200, "pitch_mm": 2}
FAN = tomolith.Geometry(TURN, 32, beam="fan", rows=12, size=29, lines=18, **SOURCE)
CONE = FAN.replace(beam="cone", rows=30, slices=7, slice_spacing_mm=3, slice_thickness_mm=4)
EGG = [tomolith.Ellipsoid(0.02, (3, -1, 1), (9, 6, 8))]


def noise(shape, seed=0):
    return np.random.default_rng(seed).normal(size=shape).astype(np.float32)


def distance(found, wanted):
    return np.linalg.norm(found - wanted) / np.linalg.norm(wanted)


def test_defaults_follow_a_later_change():
    cubes = CONE.replace(lines=None, slice_spacing_mm=None, slice_thickness_mm=None).resolved()
    assert CONE.volume_shape == (7, 18, 29)
    assert cubes.replace(size=8).volume_shape == (7, 8, 8)


@pytest.mark.parametrize("geometry", [FAN, CONE, CONE.replace(size=9, slice_spacing_mm=0.4)])
def test_adjoints_are_transposes(geometry, device):
    volume, scan = noise(geometry.volume_shape), noise(geometry.projection_shape, 1)
    pair = tomolith.Projector(geometry, precision="exact", device=device)
    plan = tomolith.FBP(geometry, precision="exact", device=device)
    assert np.vdot(pair(volume), scan) == pytest.approx(np.vdot(volume, pair.adjoint(scan)), 1e-3)
    assert np.vdot(plan(scan), volume) == pytest.approx(np.vdot(scan, plan.adjoint(volume)), 1e-3)


@pytest.mark.parametrize("method", ["fbp", "sirt", "sart", "cgls", "mlem", "tv"])
def test_thick_slices_of_a_cone(method, device):
    scan = tomolith.project_phantom(EGG, CONE)
    plan = tomolith.FBP(CONE, device=device) if method == "fbp" else None
    volume = (plan or tomolith.Solver(CONE, method, device=device))(scan)
    assert distance(volume, tomolith.draw_phantom(EGG, CONE)) < 0.17
    assert volume[2:4, 8:12, 14:20].mean() == pytest.approx(0.02, rel=0.03)


def test_a_solver_starts_from_thick_slices():
    geometry = CONE.replace(slice_thickness_mm=None)
    scan, truth = tomolith.project_phantom(EGG, geometry), tomolith.draw_phantom(EGG, geometry)
    volume = tomolith.Solver(geometry, "sirt", iterations=1)(scan, start=truth)
    assert distance(volume, truth) < 0.03


def test_a_slicer_gives_what_a_job_does(device):
    geometry = FAN.replace(slice_spacing_mm=3)
    scan = tomolith.project_phantom(EGG, geometry)
    slicer = tomolith.Slicer(geometry, device=device)
    assert distance(slicer(scan), scan.reshape(40, 4, 3, 32).mean(axis=2)) < 1e-6
    volume = tomolith.fbp(slicer(scan), slicer.sliced, device=device)
    known = {"flats": None, "darks": None, "object_width": None, "notes": [], "settings": {}}
    source = tomolith.Scan(
        projections=scan, geometry=geometry, format="array", metadata={}, **known
    )
    made = tomolith.reconstruct(source, device=device)
    assert (made.summary["size"], made.summary["slice-spacing"]) == ([29, 18], 3)
    assert distance(made.volume, volume) < 2e-3


@pytest.mark.parametrize("call", [tomolith.fbp, tomolith.backproject])
def test_other_plans_keep_a_slice_a_row(call):
    with pytest.raises(ValueError, match="slicer"):
        call(noise(FAN.projection_shape), FAN.replace(slice_spacing_mm=3))


def test_pytorch_layers():
    torch = pytest.importorskip("torch")
    import tomolith.torch as layers

    volume = torch.tensor(noise((2, *CONE.volume_shape)), requires_grad=True)
    layers.fbp(layers.project(volume, CONE), CONE).sum().backward()
    wanted = tomolith.backproject(tomolith.FBP(CONE).adjoint(np.ones(CONE.volume_shape)), CONE)
    assert distance(volume.grad[1].numpy(), wanted) < 2e-3
