"""The page in headless Chromium, worked as a person would."""

import re
import select
import shutil
import socket
import socketserver
import threading

import numpy as np
import pytest
from viewer_support import expect_close


def readout(page, pane):
    """The value under the cursor, and its row and column."""
    text = page.text(f"#{pane} .readout")
    return float(text.split()[0]), *map(int, re.findall(r" (\d+)(?:,|$)", text))


def test_moving_the_axis_gives_the_slice_of_ct(serve, visit, tomolith, scan, tmp_path):
    page = visit(serve(scan, output="shown.npy").address)
    assert float(page.tab.input_value("#flag-center")) == pytest.approx(24.5, abs=0.2)
    before, drawing = page.values(), page.drawing("axial")
    page.type("center", "26")
    page.press("ArrowRight", "ArrowRight", on="[aria-label='Axis column slider']")
    tomolith.run("ct", scan, center=26.2, output="wanted.npy")
    wanted = np.load(tmp_path / "wanted.npy")
    expect_close(page.values(), wanted[6])
    assert np.abs(before - wanted[6]).max() > 0.2 * wanted.max()
    assert page.drawing("axial") != drawing
    for pane, plane in (("coronal", wanted[:, 24]), ("sagittal", wanted[:, :, 24])):
        page.press(on=f"#{pane} canvas")
        expect_close(page.values(), plane)

    tomolith.run(*page.command())
    expect_close(np.load(tmp_path / "shown.npy"), wanted)

    page.tab.reload()
    page.settle()
    expect_close(page.values(), wanted[6])


def test_the_command_the_ini_file_and_the_run_give_the_region(serve, visit, tomolith, tmp_path):
    tomolith.run("simulate", "ct", geometry="cone", shape="60,24,40", output="cone.h5")
    page = visit(serve("cone.h5", output="part.npy", mask=True).address)
    page.tab.select_option("#flag-filter", "hann")
    page.tab.check("#flag-rings")
    page.type("beam-hardening", "1,1")
    whole = page.values()
    page.press("r", " ", "Shift+ArrowRight", "ArrowUp", "ArrowUp", " ", on="#axial canvas")
    page.press(" ", "ArrowDown", "ArrowDown", "Shift+ArrowLeft", " ", on="#coronal canvas")
    page.tab.wait_for_url(re.compile(r"region=\d"))
    page.tab.reload()
    page.settle()
    page.click("#run")
    page.tab.get_by_text("Wrote part.npy").wait_for()
    part = np.load(tmp_path / "part.npy")
    assert part.shape == (3, 3, 11)
    expect_close(part[0], whole[18:21, 20:31])

    tomolith.run(*page.command(), force=True)
    np.testing.assert_array_equal(np.load(tmp_path / "part.npy"), part)
    page.click("[value=ini]")
    (tmp_path / "settings.ini").write_text(page.text("#command"))
    tomolith.run("ct", "cone.h5", config="settings.ini", force=True)
    np.testing.assert_array_equal(np.load(tmp_path / "part.npy"), part)
    page.click("#reset")
    assert "size" not in page.text("#command")


def test_a_bad_setting_shows_its_message_and_leaves_the_image(serve, visit, scan):
    page = visit(serve(scan).address)
    drawing = page.drawing("axial")
    for flag, text, phrase in (("center", "left", "'left'"), ("paganin", "100", "--energy")):
        page.type(flag, text)
        assert phrase in page.text("#message")
        assert page.drawing("axial") == drawing
        page.click("#reset")
        assert page.tab.is_hidden("#message")


def test_a_comparison_shows_both_settings(serve, visit, scan):
    page = visit(serve(scan, center=24.5).address)
    page.type("center", "27")
    page.press("PageDown", "Shift+ArrowUp", "Shift+ArrowUp", on="#axial canvas")
    now = readout(page, "axial")[0]
    page.press("c")
    both = page.text("#axial .readout")
    page.press("c", "z")
    assert page.tab.input_value("#flag-center") == "24.5"
    previous = readout(page, "axial")[0]
    assert previous != now
    assert [float(word) for word in both.split()[:3:2]] == [previous, now]


def test_a_volume_is_explored_by_mouse_and_keys(serve, visit, tmp_path):
    volume = np.indices((8, 1500, 1500), np.uint16).sum(0, np.uint16) * np.uint16(3)
    np.save(tmp_path / "volume.npy", volume)
    page = visit(serve("volume.npy").address)
    assert page.values().shape == (750, 750)
    page.press(*"++++++", "PageUp", "ArrowLeft", on="#axial canvas")
    assert readout(page, "axial") == (volume[3, 750, 749], 750, 749)
    assert readout(page, "coronal")[1:] == (3, 749)
    page.drag("#axial canvas", (0.9, 0.5), (0.1, 0.5))
    page.tab.click("#axial canvas")
    value, line, column = readout(page, "axial")
    assert (value, column > 800) == (volume[3, line, column], True)

    page.click("[value=profile]")
    page.drag("#axial canvas", (0.2, 0.5), (0.8, 0.5))
    heights = re.findall(r",([\d.]+)", page.tab.get_attribute("#profile .curve", "d"))
    assert len(heights) > 50
    assert np.all(np.diff(np.array(heights, float)) < 0)

    drawing = page.drawing("axial")
    page.drag("#histogram", (0.9, 0.5), (0.6, 0.5))
    assert page.drawing("axial") != drawing


def test_an_integer_volume_shows_its_physical_values(serve, visit, tomolith, scan, tmp_path):
    tomolith.run("ct", scan, output="floats.npy")
    tomolith.run("ct", scan, output="integers.h5", output_type="u16")
    expect_close(visit(serve("integers.h5").address).values(), np.load(tmp_path / "floats.npy")[6])


def test_oct_controls_give_the_command(serve, visit, tomolith, recording, tmp_path):
    page = visit(serve(recording, mode="oct", output="bscans.npy").address)
    page.type("dispersion", "20,5")
    page.press("ArrowLeft", on="[aria-label='Dispersion D2']")
    page.type("range", "30:70")
    assert page.tab.input_value("#white") == "70"
    page.click("[value=region]")
    page.drag("#bscan canvas", (0.3, 0.252), (0.6, 0.498))
    assert page.command()[-6:] == [
        "--dispersion",
        "19.75,5",
        "--range",
        "30:70",
        "--depths",
        "32:64",
    ]
    tomolith.run(*page.command())
    np.testing.assert_array_equal(page.values()[32:64], np.load(tmp_path / "bscans.npy")[3])
    for plot, count in (("ascan", 128), ("spectrum", 256)):
        assert page.tab.get_attribute(f"#{plot} .curve", "d").count(",") == count

    page.tab.select_option("#flag-en-face", "max")
    page.press(on="#en-face canvas")
    tomolith.run(*page.command(), force=True)
    np.testing.assert_array_equal(page.values(), np.load(tmp_path / "bscans.npy"))


def test_names_from_files_stay_text(serve, visit, tomolith, scan, tmp_path):
    name = "<img src=x> $(it's) #1.h5"
    shutil.copy(scan, tmp_path / name)
    page = visit(serve(name, output=f"<b>{name}").address)
    assert page.text("#name") == name
    page.click("#run")
    page.tab.get_by_text(f"Wrote <b>{name}").wait_for()
    assert page.tab.locator("b, img[src=x]").count() == 0
    assert page.command()[:4] == ["ct", name, "-o", f"<b>{name}"]


def test_the_page_works_through_a_tunnel_and_in_a_frame(serve, visit, scan, tmp_path):
    viewer = serve(scan)

    class Forward(socketserver.BaseRequestHandler):
        def handle(self):
            with socket.create_connection(("127.0.0.1", viewer.port)) as far:
                other = {self.request: far, far: self.request}
                while piece := (end := select.select(other, [], [])[0][0]).recv(65536):
                    other[end].sendall(piece)

    with socketserver.ThreadingTCPServer(("127.0.0.1", 0), Forward) as tunnel:
        tunnel.daemon_threads = True
        threading.Thread(target=tunnel.serve_forever, args=[0.02], daemon=True).start()
        page = visit(f"http://localhost:{tunnel.server_address[1]}{viewer.folder.rstrip('/')}")
        tunnel.shutdown()
    np.testing.assert_array_equal(page.values(), viewer.picture("axial"))

    (tmp_path / "notebook.html").write_text(
        f'<iframe src="{viewer.address}" width=1100 height=600>'
    )
    page.tab.goto((tmp_path / "notebook.html").as_uri())
    page.tab.frame_locator("iframe").locator("#axial .readout").get_by_text("/mm").wait_for()


def test_the_page_says_when_the_viewer_has_ended(serve, visit, scan):
    viewer = serve(scan)
    page = visit(viewer.address)
    viewer.process.terminate()
    viewer.process.wait()
    page.tab.select_option("#flag-filter", "hann")
    page.tab.get_by_text("does not answer").wait_for()


@pytest.mark.parametrize("sign", [None, "-"])
def test_the_dispersion_starts_from_the_calibration(serve, visit, tomolith, sign):
    tomolith.run("simulate", "oct", ascans=32, dispersion="20,5", output="s.npy", truth="cal.json")
    page = visit(serve("s.npy", calibration="cal.json", dispersion_sign=sign).address)
    page.press("ArrowRight", on="[aria-label='Dispersion D2']")
    assert page.command()[-2:] == ["--dispersion", "20.25,5"]


def test_metal_does_not_blacken_the_slices(serve, visit, tomolith, tmp_path):
    across = np.arange(96) - 47.5
    body, pin = (2 * np.sqrt(np.maximum(radius**2 - across**2, 0)) for radius in (40, 5))
    np.save(tmp_path / "scan.npy", np.tile(np.float32(0.02 * body + 1.5 * pin), (150, 1)))
    flags = {"angles": "0:180", "values": "attenuation", "center": 47.5}
    tomolith.run("ct", "scan.npy", output="volume.h5", output_type="u16", **flags)
    for viewer in (serve("scan.npy", **flags), serve("volume.h5")):
        assert 0.03 < float(visit(viewer.address).tab.input_value("#white")) < 0.1
