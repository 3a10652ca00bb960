"""DICOM files that pydicom writes: images, and DICOM-CT-PD views by the formulas of its manual."""

import shutil
import struct
import subprocess
from dataclasses import dataclass, replace

import numpy as np
import pydicom
import pytest
from pydicom.dataset import Dataset, FileMetaDataset
from pydicom.uid import CTImageStorage, ExplicitVRLittleEndian, ImplicitVRLittleEndian

WATER = 0.0192
STUDY, SERIES = "2.25.11", "2.25.12"
# A ball is (attenuation, centre, radius), in the format's frame and from the middle of the travel.
BALLS = [(WATER, (11, 5, 4), 7), (2 * WATER, (-9, 10, -5), 5), (1.5 * WATER, (-3, -12, 1), 4)]


def new_file(number, pixels, explicit=True):
    file = Dataset()
    file.file_meta = FileMetaDataset()
    file.file_meta.TransferSyntaxUID = (
        ExplicitVRLittleEndian if explicit else ImplicitVRLittleEndian
    )
    file.SOPClassUID, file.SOPInstanceUID = CTImageStorage, f"{SERIES}.{number}"
    file.StudyInstanceUID, file.SeriesInstanceUID, file.InstanceNumber = STUDY, SERIES, number
    file.Modality, file.SamplesPerPixel, file.PhotometricInterpretation = "CT", 1, "MONOCHROME2"
    file.Rows, file.Columns = pixels.shape
    file.BitsAllocated = file.BitsStored = 8 * pixels.itemsize
    file.HighBit, file.PixelRepresentation = file.BitsStored - 1, int(pixels.dtype.kind == "i")
    file.PixelData = pixels.tobytes()
    return file


def save_series(files, folder):
    """Under names that say nothing about the order. Gives the paths in the order of `files`."""
    folder.mkdir()
    paths = [folder / f"IM{it}" for it in np.random.default_rng(1).permutation(len(files))]
    for file, path in zip(files, paths, strict=True):
        file.save_as(path, enforce_file_format=True)
    return paths


def image_files(stored, step=(0, 0, 2), cosines=(1, 0, 0, 0, 1, 0), explicit=True):
    """Pixels are 0.5 mm square, and the numbers of the instances run against the positions."""
    files = [new_file(len(stored) - index, it, explicit) for index, it in enumerate(stored)]
    for index, file in enumerate(files):
        file.ImagePositionPatient = [f"{it:.6f}" for it in (-7, 3, 40) + index * np.array(step)]
        file.ImageOrientationPatient, file.PixelSpacing = list(cosines), [0.5, 0.5]
        file.RescaleSlope, file.RescaleIntercept = 1, -1024
    return files


@dataclass(frozen=True)
class Gantry:
    views: int = 360
    views_a_turn: int = -120  # phi falls with time in Siemens scans
    feed: float = -12  # mm a turn
    table: float = -764.5  # halfway
    rows: int = 12
    channels: int = 48
    pitches: tuple = (2.2, 1.9)
    central: tuple = (25.125, 6.5)
    rho: float = 100
    distance: float = 180
    flat: bool = False
    shifts: tuple = ((0, 0, 0),)  # of phi, z and rho; they repeat
    mode: str = "FFSNONE"
    version: int = 10
    by_channel: bool = True
    position: str | None = "HFS"

    def but(self, **changes):
        return replace(self, **changes)

    def poses(self):
        turns = (np.arange(self.views) - (self.views - 1) / 2) / abs(self.views_a_turn)
        phi = 0.4 + 2 * np.pi * turns * np.sign(self.views_a_turn)
        return phi, self.feed * turns, np.resize(np.array(self.shifts, float), (self.views, 3))

    def project(self, balls=BALLS):
        """Line integrals, [view][row][channel]."""
        phi, z, shifts = (it[:, None, None] for it in self.poses())
        along = (np.arange(1, self.channels + 1) - self.central[0]) * self.pitches[0]
        down = (np.arange(1, self.rows + 1) - self.central[1])[:, None] * self.pitches[1]
        fan = along / self.distance
        across = along if self.flat else self.distance * np.sin(fan)
        radius = self.rho - (self.distance if self.flat else self.distance * np.cos(fan))
        element = [
            -radius * np.sin(phi) + across * np.cos(phi),
            radius * np.cos(phi) + across * np.sin(phi),
            z - down,
        ]
        angle, rho = phi + shifts[..., 0], self.rho + shifts[..., 2]
        source = [-rho * np.sin(angle), rho * np.cos(angle), z + shifts[..., 1]]
        ray = [end - start for end, start in zip(element, source, strict=True)]
        total = 0
        for mu, centre, size in balls:
            offset = [at - start for at, start in zip(centre, source, strict=True)]
            inner = sum(a * b for a, b in zip(offset, ray, strict=True))
            miss = sum(it**2 for it in offset) - inner**2 / sum(it**2 for it in ray)
            total = total + 2 * mu * np.sqrt(np.maximum(size**2 - miss, 0))
        return total

    def files(self, integrals):
        return [
            self.file(*it) for it in zip(range(self.views), integrals, *self.poses(), strict=True)
        ]

    def file(self, index, view, phi, z, shifts):
        intercept = float(f"{view.min() - 0.01 * (index % 7):.6g}")
        slope = float(f"{(view.max() + 0.1 - intercept) / 65000:.6g}")
        stored = np.round((view - intercept + 1e-6) / slope).astype("<u2")
        file = new_file(index + 7001, stored.T if self.by_channel else stored, explicit=False)
        file.RescaleSlope, file.RescaleIntercept = slope, intercept
        if self.position:
            file.PatientPosition = self.position
        first, second = shifts[:2] if self.version == 10 else shifts[1::-1]
        floats = {0x70291002: self.pitches[:1], 0x70291006: self.pitches[1:]}
        floats |= {0x70311001: [phi % (2 * np.pi)], 0x70311002: [self.table + z]}
        floats |= {0x70311003: [self.rho], 0x70311031: [self.distance], 0x70311033: self.central}
        floats |= {0x7033100B: [first], 0x7033100C: [second], 0x7033100D: shifts[2:]}
        values = {tag: struct.pack(f"<{len(it)}f", *it) for tag, it in floats.items()}
        values[0x70291010] = struct.pack("<H", self.rows)
        values[0x70291011] = struct.pack("<H", self.channels)
        values[0x7029100B] = b"FLAT" if self.flat else b"CYLINDRICAL "
        values |= {0x7033100E: self.mode.ljust(8).encode(), 0x70391009: b"YES "}
        values |= {0x70411001: b"0.0192"} if self.version == 10 else {0x00180061: b"0.192 "}
        for tag, value in values.items():
            file.add_new(tag, "OB", value)
        return file

    def in_patient(self, point):
        """DICOM's coordinates (left, back, head) of a point of the phantom."""
        x, y, z = np.add(point, (0, 0, self.table))
        return {
            "HFS": (x, -y, z),
            "HFP": (-x, y, z),
            "FFS": (-x, -y, -z),
            "FFP": (x, y, -z),
            "HFDR": (y, x, z),
            "FFDL": (-y, x, -z),
        }[self.position or "HFS"]


def read_series(folder):
    """The files by instance, their values, and the position of every voxel, by pydicom."""
    files = sorted(map(pydicom.dcmread, folder.iterdir()), key=lambda it: it.InstanceNumber)
    values = np.stack(
        [it.pixel_array * float(it.RescaleSlope) + it.RescaleIntercept for it in files]
    )
    across, down = np.reshape(np.array(files[0].ImageOrientationPatient, float), (2, 3))
    lines, columns = np.indices(values.shape[1:])[..., None]
    plane = lines * files[0].PixelSpacing[0] * down + columns * files[0].PixelSpacing[1] * across
    return (
        files,
        values,
        np.stack([plane + np.array(it.ImagePositionPatient, float) for it in files]),
    )


def assert_valid(folder, kind="CTImage"):
    if not shutil.which("dciodvfy"):
        pytest.skip("dciodvfy, from dicom3tools, is not installed")
    paths = sorted(folder.iterdir())
    for line in (["dciodvfy", paths[0]], ["dciodvfy", paths[-1]], ["dcentvfy", *paths]):
        said = subprocess.run(line, capture_output=True, text=True, errors="replace", check=False)
        assert "Error" not in said.stdout + said.stderr, said.stdout + said.stderr
        assert kind in said.stderr or line[0] == "dcentvfy"
