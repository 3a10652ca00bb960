"""What ImageJ, OME, tifffile and MetaMorph say about the planes of a TIFF file."""

import pytest
import tifffile
from io_support import check_reads, noise, read, refusal, truncate

STACK = noise((6, 9, 11))
PLANES = noise((3, 4, 2, 9, 11))  # time, slice, channel


@pytest.fixture
def path(tmp_path):
    return tmp_path / "a.tif"


@pytest.mark.parametrize("options", [{}, {"truncate": True}, {"compression": "zlib"}])
def test_signed_sixteen_bits_from_imagej(path, options):
    signed = noise(STACK.shape, "i2")
    stored = (signed.astype("i4") + 32768).astype(">u2")
    calibration = {"axes": "ZYX", "cf": 0, "c0": -32768.0, "c1": 1.0}
    tifffile.imwrite(path, stored, imagej=True, metadata=calibration, **options)
    assert check_reads(path, signed)["data"].dtype == "i2"
    tifffile.imwrite(path, signed, imagej=True, metadata=calibration, **options)
    check_reads(path, signed)


def test_other_calibrations_from_imagej(path):
    calibration = {"axes": "ZYX", "cf": 0, "c0": -1024.0, "c1": 0.5}
    tifffile.imwrite(path, STACK, imagej=True, metadata=calibration)
    check_reads(path, STACK * 0.5 - 1024)
    tifffile.imwrite(path, STACK, imagej=True, metadata=calibration | {"cf": 4})
    assert "curve" in refusal(path)


def test_imagej_palette_on_every_compressed_page(path):
    indices, colors = noise(STACK.shape, "u1"), noise((3, 256))
    tifffile.imwrite(path, indices, imagej=True, colormap=colors, compression="zlib")
    check_reads(path, indices)


@pytest.mark.parametrize("options", [{}, {"byteorder": ">"}, {"bigtiff": True}])
def test_one_directory_from_tifffile(path, options):
    tifffile.imwrite(path, STACK, truncate=True, **options)
    check_reads(path, STACK)
    assert "truncated" in refusal(truncate(path))


@pytest.mark.parametrize("truncated", [(True, False), (False, True), (True, True)])
def test_arrays_that_tifffile_appended(path, truncated):
    both = noise((12, 9, 11))
    for part, is_truncated in zip((both[:6], both[6:]), truncated, strict=True):
        tifffile.imwrite(path, part, truncate=is_truncated, append=True)
    check_reads(path, both)


@pytest.mark.parametrize(
    ("first", "second"), [({}, {"compression": "zlib"}), ({"imagej": True}, {})]
)
def test_other_pages_behind_one_directory_are_refused(path, first, second):
    tifffile.imwrite(path, STACK, truncate=True, **first)
    tifffile.imwrite(path, STACK, append="force", **second)
    assert "without a directory" in refusal(path)


def test_one_directory_from_metamorph(path):
    tag = (33629, 5, len(STACK), (1, 1) * len(STACK), True)
    tifffile.imwrite(path, STACK[0], metadata=None, extratags=[tag])
    with open(path, "ab") as file:
        file.write(STACK[1:].tobytes())
    check_reads(path, STACK)


@pytest.mark.parametrize("bigtiff", [False, True])
@pytest.mark.parametrize("byteorder", "<>")
def test_compressed_pages_under_each_kind_of_header(path, bigtiff, byteorder):
    tifffile.imwrite(path, STACK, compression="zlib", bigtiff=bigtiff, byteorder=byteorder)
    check_reads(path, STACK)


@pytest.mark.parametrize(
    ("options", "axes"),
    [
        ({"imagej": True}, "TZCYX"),
        ({"imagej": True, "truncate": True}, "TZCYX"),
        ({"ome": True}, "TZCYX"),
        ({"ome": True, "compression": "zlib"}, "CTZYX"),
        ({}, "ZCTYX"),
    ],
)
def test_one_stack_is_picked_among_channels_and_times(path, options, axes):
    stored = PLANES.transpose(["TZCYX".index(axis) for axis in axes])
    tifffile.imwrite(path, stored, metadata={"axes": axes}, photometric="minisblack", **options)
    assert "2 channels (c), 4 slices (z), 3 times (t)" in refusal(path)
    assert "--dataset c0,t0" in refusal(path)
    assert "--dataset" in refusal(path, dataset="c1")
    assert "picks nothing" in refusal(path, dataset="c2,t0")
    check_reads(path, PLANES[2, :, 1], dataset="c1,t2")
    check_reads(path, PLANES[:, 3, 0], dataset="z3,c0")
    check_reads(path, stored.reshape(-1, 9, 11), dataset="all")


@pytest.mark.parametrize("kind", ["imagej", "ome"])
def test_channels_alone_are_frames_unless_the_file_means_them(path, kind):
    tifffile.imwrite(path, STACK, **{kind: True})
    check_reads(path, STACK)
    meant = {"axes": "CYX", "mode": "composite"}
    tifffile.imwrite(path, STACK[:2], metadata=meant, **{kind: True})
    assert "--dataset c0" in refusal(path)
    check_reads(path, STACK[1], dataset="c1")


def test_several_images_in_one_ome_file(path):
    with tifffile.TiffWriter(path, ome=True) as writer:
        for stack in (STACK, STACK[::-1]):
            writer.write(stack, metadata={"axes": "ZYX"})
    assert "--dataset i0" in refusal(path)
    check_reads(path, STACK[::-1], dataset="i1")


def test_ome_places_each_page_and_leaves_out_other_files(path):
    def data(page, channel, z, uuid):
        return (
            f'<TiffData IFD="{page}" FirstC="{channel}" FirstZ="{z}"><UUID>{uuid}</UUID></TiffData>'
        )

    places = [data(5 - z, c, z, ("own", "other")[c]) for c in (0, 1) for z in range(6)]
    text = (
        '<OME UUID="own"><Image><Pixels DimensionOrder="XYZCT" SizeZ="6" SizeC="2" SizeT="1" '
        'PhysicalSizeX="2" PhysicalSizeY="3" PhysicalSizeZ="0.5" PhysicalSizeZUnit="mm">'
        f"{''.join(places)}</Pixels></Image></OME>"
    )
    tifffile.imwrite(path, STACK, description=text, metadata=None)
    check_reads(path, STACK[::-1])
    assert read(path)["spacing"] == pytest.approx([0.5, 0.003, 0.002])
