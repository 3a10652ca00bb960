"""Building a Thorlabs .oct archive, as other packages' readers describe the format."""

import zipfile
from xml.etree import ElementTree

import numpy as np


def archive_entries(scans, *, apodization=None, header=None, joined=False, **tables):
    """The entries of an archive by name, to be changed at will and given to `save_archive`.

    `scans` is [frame][line][sample] of whole numbers, and `apodization` the lines before each
    frame's scan. `header` adds or replaces elements, keyed like "Image/SizeReal/SizeX". With
    `joined`, one entry holds every frame. `tables` are Chirp, OffsetErrors and ApodizationSpectrum.
    """
    count, ascans, samples = scans.shape
    frames = scans if apodization is None else np.concatenate([apodization, scans], axis=1)
    lines = frames.shape[1]
    root = ElementTree.Element("Ocity")
    elements = {
        "Instrument/RawDataIsSigned": scans.dtype.kind == "i",
        "Instrument/BytesPerPixel": scans.itemsize,
        "Instrument/BinaryToElectronCountScaling": 1,
        "Image/SizePixel/SizeZ": samples // 2,
        "Image/SizePixel/SizeX": ascans,
        "Image/SizePixel/SizeY": count,
    }
    for path, value in (elements | (header or {})).items():
        node = root
        for name in path.split("/"):
            found = node.find(name)
            node = ElementTree.SubElement(node, name) if found is None else found
        node.text = str(value)

    layout = {"Type": "Raw", "SizeZ": samples, "SizeX": lines, "BytesPerPixel": scans.itemsize}
    layout |= {"ScanRegionStart0": lines - ascans, "ScanRegionEnd0": lines}
    if apodization is not None:
        layout |= {"ApoRegionStart0": 0, "ApoRegionEnd0": lines - ascans}
    listed, entries = ElementTree.SubElement(root, "DataFiles"), {}

    def add(name, values, attributes):
        entries[f"data/{name}.data"] = values.tobytes()
        attributes = {key: str(value) for key, value in attributes.items()}
        ElementTree.SubElement(listed, "DataFile", attributes).text = f"data\\{name}.data"

    for name, values in tables.items():
        add(name, np.asarray(values, "<f4"), {"Type": "Real", "SizeZ": samples, "BytesPerPixel": 4})
    for number, frame in enumerate([frames] if joined else frames):
        add(f"Spectral{number}", frame.astype(scans.dtype.newbyteorder("<")), layout)
    ElementTree.indent(root)
    return entries | {"Header.xml": ElementTree.tostring(root, "utf-8", xml_declaration=True)}


def save_archive(path, entries, *, deflated=False, zip64=False, slash="/"):
    method = zipfile.ZIP_DEFLATED if deflated else zipfile.ZIP_STORED
    with zipfile.ZipFile(path, "w", method) as archive:
        for name, content in entries.items():
            with archive.open(name.replace("/", slash), "w", force_zip64=zip64) as entry:
                entry.write(content)
    return path
