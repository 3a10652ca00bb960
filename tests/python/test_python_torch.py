"""tomolith.torch: batches, and gradients against finite differences."""

import copy
import importlib

import numpy as np
import pytest
import tomolith as tl
from python_support import FAN, GEOMETRIES, error

TURN = np.linspace(0, 2 * np.pi, 7, endpoint=False)
TINY = {
    "parallel": tl.Geometry(TURN / 2, 8, size=5),
    "flat": tl.Geometry(TURN, 8, size=5, center_column=3.8, **FAN),
    "curved": tl.Geometry(TURN, 7, size=6, detector="curved", **FAN),
    "cone": tl.Geometry(TURN, 6, rows=3, size=4, **FAN | {"beam": "cone"}),
    "helix": tl.Geometry(
        np.linspace(0, 3 * np.pi, 18),
        5,
        rows=2,
        size=3,
        slices=3,
        detector="curved",
        **FAN | {"beam": "cone"},
    )
    .helix(1.5)
    .replace(spot_shifts_mm=[(0.2, 0, 0), (-0.2, 0, 0.2)]),
}


@pytest.fixture
def layers(torch):
    return importlib.import_module("tomolith.torch")


@pytest.mark.parametrize("geometry", TINY.values(), ids=list(TINY))
@pytest.mark.parametrize("name", ["project", "backproject", "fbp"])
def test_every_derivative_matches_finite_differences(torch, layers, name, geometry, device):
    """The maps are linear, so a step of 1 is exact and keeps float32's rounding small."""
    shape = geometry.volume_shape if name == "project" else geometry.projection_shape
    given = torch.randn(shape, dtype=torch.float64, device=device, requires_grad=True)

    def function(values):
        return getattr(layers, name)(values, geometry, precision="exact")

    limits = {"eps": 1, "atol": 2e-5, "rtol": 1e-4}
    assert torch.autograd.gradcheck(function, given, **limits)
    assert torch.autograd.gradgradcheck(function, given, fast_mode=True, eps=1, atol=1e-4)
    with torch.autograd.forward_ad.dual_level():
        dual = torch.autograd.forward_ad.make_dual(given.detach(), given.detach() * 2)
        primal, tangent = torch.autograd.forward_ad.unpack_dual(function(dual))
        assert torch.allclose(tangent, 2 * primal)


@pytest.mark.parametrize("geometry", [GEOMETRIES["flat"], GEOMETRIES["cone"]], ids=["fan", "cone"])
def test_a_batch_equals_its_members(torch, layers, geometry, device):
    member = geometry.volume_shape if geometry.beam == "cone" else (48, 48)
    volumes = torch.rand(2, 3, *member, device=device)
    model = torch.nn.Sequential(layers.Projector(geometry), layers.FBP(geometry, filter="hann"))
    found = copy.deepcopy(model)(volumes)
    alone = tl.fbp(tl.project(volumes[1, 2].cpu().numpy(), geometry), geometry, filter="hann")
    assert found.shape == volumes.shape and found.device == volumes.device
    assert error(found[1, 2].cpu().numpy(), alone) < 6e-3
    assert model(volumes[:0]).shape == (0, 3, *member)
    with pytest.raises(ValueError, match="must end in"):
        model(volumes[..., 1:])
    with pytest.raises(ValueError, match="filter must be"):
        layers.FBP(geometry, filter="sharp")


def test_half_precision_and_a_broadcast_gradient(torch, layers, device):
    geometry = GEOMETRIES["flat"]
    images = torch.rand(2, 48, 48, dtype=torch.bfloat16, device=device, requires_grad=True)
    layers.project(images, geometry).mul_(2).sum().backward()
    wanted = tl.backproject(np.full((96, 48), 2), geometry)
    assert error(images.grad[1].float().cpu().numpy(), wanted) < 0.01
    layers.fbp(
        scan := torch.rand(96, 48, device=device, requires_grad=True), geometry
    ).sum().backward()
    assert error(scan.grad.cpu().numpy(), tl.FBP(geometry).adjoint(np.ones((48, 48)))) < 1e-3


def test_plain_calls_do_not_drop_gradients_silently(torch, device):
    images = torch.rand(48, 48, device=device, requires_grad=True)
    with pytest.raises(TypeError, match=r"tomolith\.torch"):
        tl.project(images, GEOMETRIES["flat"])
    with torch.no_grad():
        assert tl.project(images, GEOMETRIES["flat"]).shape == (96, 48)


def test_training_on_a_side_stream(torch, layers, device):
    if device == "cpu":
        pytest.skip("the CPU has no streams")
    geometry, images = GEOMETRIES["flat"], torch.rand(64, 48, 48, device=device)

    def gradient(delay):
        torch.cuda._sleep(delay)
        given = (images * (1 + bool(delay))).requires_grad_()
        layers.fbp(layers.project(given, geometry), geometry).square().sum().backward()
        return given.grad.cpu().numpy()

    wanted = 2 * gradient(0)
    with torch.cuda.stream(torch.cuda.Stream()):
        assert error(gradient(300_000_000), wanted) < 1e-5
