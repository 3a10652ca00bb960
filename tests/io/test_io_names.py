"""Names inside a file, and of files, stay text on the terminal and in a drawing."""

import json
import os
from xml.etree import ElementTree

import h5py
import numpy as np
import tifffile

ODD = "<g>&%n\x1b[2J\x9b\x07\rZ"
SHOWN = "<g>&%n?[2J????Z"
VIEWS = np.ones((4, 2, 8), "f4")


def printed(done):
    text = done.stdout + done.stderr
    assert text.replace("\n", "").isprintable()
    return text


def save_with_metadata(path, members):
    description = f"ImageJ=1\ntomolith={json.dumps({'format_version': 1} | members)}\n"
    tifffile.imwrite(path, VIEWS[0], description=description, metadata=None)


def test_names_of_datasets(tomolith, tmp_path):
    with h5py.File(tmp_path / "a.h5", "w") as file:
        file[ODD] = file["other"] = VIEWS
    assert SHOWN in printed(tomolith.run("info", "a.h5", status=1))


def test_metadata(tomolith, tmp_path):
    save_with_metadata(tmp_path / "a.tif", {"settings": {ODD: ODD}, "scan": {"geometry": ODD}})
    assert printed(tomolith.run("info", "a.tif")).count(SHOWN) == 2
    assert tomolith.summary("info", "a.tif")["metadata"]["settings"] == {ODD: ODD}


def test_a_stated_name_outlasts_its_file(tomolith, tmp_path):
    (tmp_path / "angles.txt").write_text("0\n90\n")
    save_with_metadata(tmp_path / "a.tif", {"scan": {"angles": "angles.txt"}})
    summary = tomolith.summary("ct", "a.tif", output="v.npy", device="cpu")
    assert summary["angles"] == "angles.txt"


def test_drawing(tomolith, tmp_path):
    """The names are in Latin-1, or hold what XML cannot."""
    for stem in (ODD + "\uffff", os.fsdecode(b"<g>\xe9")):
        np.save(tmp_path / f"{stem}.npy", VIEWS)
        flags = {"flats": f"{stem}.npy", "output": "a.svg", "force": True, "json": True}
        tomolith.run("info", f"{stem}.npy", **flags, quiet=True)
        page = ElementTree.parse(tmp_path / "a.svg").getroot()
        assert any(it.text.startswith("<g>") for it in page if it.text)
