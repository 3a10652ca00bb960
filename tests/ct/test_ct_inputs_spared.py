"""Not even --force replaces a file that the input is made of."""

import h5py
import numpy as np
import pytest
import tifffile

VIEWS = np.random.default_rng(1).random((12, 2, 16), "f4")


@pytest.fixture
def spared(tomolith, tmp_path):
    def check(*words, output):
        before = (tmp_path / output).read_bytes()
        saying = ["is part of the input"]
        tomolith.refuses(*words, output=output, force=True, status=2, saying=saying)
        assert (tmp_path / output).read_bytes() == before

    return check


@pytest.mark.parametrize("kind", ["link", "virtual", "raw"])
def test_what_an_hdf5_file_refers_to(spared, tmp_path, kind):
    with h5py.File(tmp_path / "frames.h5", "w") as frames:
        frames["data"] = VIEWS
        offset = frames["data"].id.get_offset()
    with h5py.File(tmp_path / "scan.nxs", "w") as scan:
        if kind == "link":
            scan["data"] = h5py.ExternalLink("frames.h5", "data")
        elif kind == "virtual":
            layout = h5py.VirtualLayout(VIEWS.shape, "f4")
            layout[:] = h5py.VirtualSource("frames.h5", "data", VIEWS.shape)
            scan.create_virtual_dataset("data", layout)
        else:
            part = ("frames.h5", offset, VIEWS.nbytes)
            scan.create_dataset("data", VIEWS.shape, "f4", external=[part])
    spared("ct", "scan.nxs", output="frames.h5")


def test_the_images_of_a_folder_but_not_a_result_among_them(spared, tomolith, tmp_path):
    (tmp_path / "scan").mkdir()
    for index, view in enumerate(VIEWS):
        tifffile.imwrite(tmp_path / f"scan/p_{index:02}.tif", view)
    tifffile.imwrite(tmp_path / "scan/flat.tif", np.full((2, 16), 2, "f4"))
    spared("ct", "scan", output="scan/p_03.tif")
    spared("ct", "scan", output="scan/flat.tif")
    for _ in range(2):
        tomolith.run("ct", "scan", output="scan/volume.tif", preview="scan/look.png", force=True)
        tomolith.run("ct", "scan", output="scan/limited_angle.npy", force=True)
    tomolith.run("denoise", "scan/p_03.tif", output="smooth.tif")
    (tmp_path / "smooth.tif").replace(tmp_path / "scan/p_03.tif")
    spared("ct", "scan", output="scan/p_03.tif")


def test_a_part_of_another_input(tomolith, tmp_path):
    np.save(tmp_path / "first.npy", VIEWS)
    with h5py.File(tmp_path / "first.h5", "w") as frames:
        frames["data"] = VIEWS
    with h5py.File(tmp_path / "second.nxs", "w") as scan:
        scan["data"] = h5py.ExternalLink("first.h5", "data")
    flags = {"output": "{name}.h5", "force": True, "saying": ["part of the input second.nxs"]}
    tomolith.refuses("ct", "first.npy", "second.nxs", status=2, **flags)


def test_the_slices_of_an_earlier_result(spared, tomolith, tmp_path):
    np.save(tmp_path / "scan.npy", VIEWS)
    tomolith.run("ct", "scan.npy", output="slices/")
    spared("denoise", "slices", output="slices/slice_00001.tif")


def test_a_simulation_spares_its_settings_and_its_truth(tomolith, tmp_path):
    (tmp_path / "scan.ini").write_text("seed = 2\n")
    flags = {"force": True, "status": 2, "output": "scan.tif"}
    own = {"config": "scan.ini", "truth": "scan.ini"}
    tomolith.refuses("simulate", "oct", **own, **flags, saying=["is an input"])
    own = {"shape": "8,2,8", "noise": True, "truth": "scan_flats.tif"}
    tomolith.refuses("simulate", "ct", **own, **flags, saying=["named twice"])
