"""The page while its source is still being written, and with a series of volumes."""

import os

import numpy as np
import pytest
from follow_support import AXIS, COUNTS, DEGREES, FLATS, VIEWS, integrals_of, write_tiffs
from viewer_support import eventually, expect_close


def test_slices_fill_in_and_the_run_follows_the_last_view(serve, visit, tomolith, tmp_path):
    flags = {"angles": "0:180", "output": "live.npy"}
    page = visit(serve("tiffs", follow=True, expect=f"{VIEWS},4", **flags).address)
    assert page.text("#live").startswith("Live: 0")
    write_tiffs(tmp_path / "tiffs", "flat", FLATS, range(4))
    write_tiffs(tmp_path / "tiffs", "proj", COUNTS, range(25))
    eventually(lambda: page.text("#projection h2").split()[-1] == "24")
    page.click("#run")
    assert page.text("#live") == f"Live: 25 of {VIEWS} views"
    early = page.values()
    assert not (tmp_path / "live.npy").exists()

    write_tiffs(tmp_path / "tiffs", "proj", COUNTS, range(25, VIEWS))
    page.tab.get_by_text("Wrote live.npy").wait_for()
    eventually(lambda: page.text("#projection h2").split()[-1] == str(VIEWS - 1))
    page.settle()
    tomolith.run("ct", "tiffs", **flags | {"output": "wanted.npy"})
    wanted = np.load(tmp_path / "wanted.npy")
    np.testing.assert_array_equal(np.load(tmp_path / "live.npy"), wanted)
    expect_close(page.values(), wanted[1])
    assert np.abs(early - wanted[1]).max() > 0.2 * wanted.max()
    assert float(page.tab.input_value("#flag-center")) == pytest.approx(AXIS, abs=0.2)


def test_oct_follows_a_pipe(serve, visit, tomolith, recording, tmp_path):
    spectra, (reading, writing) = np.load(recording), os.pipe()
    tomolith.run("oct", recording, output="wanted.npy")
    wanted = np.load(tmp_path / "wanted.npy")
    with open(reading, "rb") as source, open(writing, "wb", buffering=0) as pipe:
        page = visit(serve("-", stdin=source, samples=256, ascans=32, output="live.npy").address)
        for newest, part in ((1, spectra[:2]), (5, spectra[2:])):
            pipe.write(part.tobytes())
            eventually(lambda newest=newest: page.text("#bscan h2").split()[-1] == str(newest))
            page.settle()
            np.testing.assert_array_equal(page.values(), wanted[newest])
    assert page.tab.get_attribute("#spectrum .curve", "d").count(",") == 256
    page.click("#run")
    page.tab.get_by_text("Wrote live.npy").wait_for()
    np.testing.assert_array_equal(np.load(tmp_path / "live.npy"), wanted)
    assert page.text("#live") == "Complete: 6 B-scans"
    page.press("PageUp", on="#bscan canvas")
    np.testing.assert_array_equal(page.values(), wanted[4])


def test_a_pipe_of_the_wrong_shape_is_reported(serve, tmp_path):
    reading, writing = os.pipe()
    with open(reading, "rb") as source, open(writing, "wb") as pipe:
        viewer = serve("-", stdin=source, shape="60,3,48", type="u16", angles="0:180")
        pipe.write(COUNTS[..., 1:].tobytes())
    assert "--shape" in eventually(lambda: viewer.facts("status")["arrival"]["message"])


@pytest.mark.parametrize("has_time_axis", [False, True])
def test_the_page_steps_through_a_series(serve, visit, tomolith, tmp_path, has_time_axis):
    runs = np.float32([integrals_of(DEGREES + 180 * time, growth=time) for time in (0, 2, 4)])
    np.save(tmp_path / "scan.npy", runs if has_time_axis else np.concatenate(runs))
    np.savetxt(tmp_path / "angles.txt", np.concatenate([DEGREES + 360 * time for time in range(3)]))
    flags = {"angles": "0:180"} if has_time_axis else {"series": VIEWS, "angles": "angles.txt"}
    page = visit(serve("scan.npy", output="volumes.npy", **flags).address)
    shown = [page.values()]
    for _ in range(2):
        page.press("ArrowRight", on="[aria-label='Time point slider']")
        shown.append(page.values())
    tomolith.run(*page.command())
    volumes = np.load(tmp_path / "volumes.npy")
    assert volumes[2].sum() > 1.5 * volumes[0].sum()
    expect_close(shown, volumes[:, 1])

    stored = visit(serve("volumes.npy").address)
    stored.press("End", on="[aria-label='Time point slider']")
    np.testing.assert_array_equal(stored.values(), volumes[2, 1])


def test_a_scan_that_only_paused_is_inspected_again(serve, tmp_path):
    write_tiffs(tmp_path / "tiffs", "flat", FLATS, range(4))
    write_tiffs(tmp_path / "tiffs", "proj", COUNTS, range(12))
    viewer = serve("tiffs", follow=True, angle_step=3, idle_time=0.3)

    def center_after(views):
        whole = {"views": views, "complete": True}.items()
        eventually(lambda: whole <= viewer.facts("status")["arrival"].items())
        return float(viewer.facts("setup")["flags"].get("center", 0))

    assert center_after(12) != pytest.approx(AXIS, abs=0.2)
    write_tiffs(tmp_path / "tiffs", "proj", COUNTS, range(12, VIEWS))
    assert center_after(VIEWS) == pytest.approx(AXIS, abs=0.2)
