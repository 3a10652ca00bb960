"""A small learned reconstruction from 24 noisy views, trained through FBP and the projector."""

import numpy as np
import tomolith
import tomolith.torch
import torch

geometry = tomolith.Geometry(np.linspace(0, np.pi, 24, endpoint=False), columns=48, size=32)
device = "cuda" if torch.cuda.is_available() else "cpu"
torch.manual_seed(0)


class Reconstruction(torch.nn.Module):
    """A learned filter of the sinogram, FBP, and a learned step on what is left unexplained."""

    def __init__(self) -> None:
        super().__init__()
        self.clean = torch.nn.Conv2d(1, 1, 5, padding=2, bias=False)
        self.refine = torch.nn.Conv2d(2, 1, 5, padding=2, bias=False)
        for weights in self.parameters():
            torch.nn.init.zeros_(weights)  # so it starts as plain FBP

    def forward(self, sinograms: torch.Tensor) -> torch.Tensor:
        images = tomolith.torch.fbp(sinograms + self.clean(sinograms), geometry)
        misfit = tomolith.torch.project(images, geometry) - sinograms
        slope = tomolith.torch.backproject(misfit, geometry) / 500
        return images + self.refine(torch.cat([images, slope], dim=1))


def batch(count: int) -> tuple[torch.Tensor, torch.Tensor]:
    """Noisy sinograms [count][1][view][column] of random discs, and the discs."""
    x, y, radius = torch.rand(3, count, 1, 1, 1, device=device)
    place = torch.arange(32, device=device)
    distance = torch.hypot(place - 10 - 12 * x, place[:, None] - 10 - 12 * y)
    images = (distance < 4 + 5 * radius).float()
    sinograms = tomolith.torch.project(images, geometry)
    return sinograms + 2 * torch.randn_like(sinograms), images


model = Reconstruction().to(device)
sinograms, images = batch(32)
print(f"error before training {(model(sinograms) - images).square().mean().item():.4f}")
for _ in range(60):
    given, wanted = batch(8)
    model.zero_grad()
    (model(given) - wanted).square().mean().backward()
    with torch.no_grad():
        for weights in model.parameters():
            weights -= 0.01 * weights.grad / weights.grad.norm()
print(f"error after training {(model(sinograms) - images).square().mean().item():.4f}")
