"""Whom the viewer answers, and what a request may ask for."""

import json
import socket
from pathlib import Path

import numpy as np
import pytest
from viewer_support import Client, eventually

REQUESTS = [("", None), ("main.js", None), ("setup", None), ("picture", {}), ("run", {})]
ENDLESS = {"method": "sirt", "iterations": "1000000", "tolerance": "0"}


def test_a_request_without_the_token_gets_nothing(serve, scan):
    viewer, other = serve(scan), serve(scan)
    assert len(viewer.folder) == 34
    for folder in ("/", other.folder, viewer.folder[:-2] + "/", viewer.folder[:-2] + "x/"):
        for name, body in REQUESTS:
            assert Client(viewer.address).ask(folder + name, body) == (403, b"")


def test_another_origin_or_host_gets_nothing(serve, scan, tmp_path):
    viewer = serve(scan, output="volume.npy")
    origins = ("http://site.example", "null", f"http://127.0.0.1:{viewer.port + 1}")
    hosts = ("site.example", "localhost.site.example", "localhost:80@site.example", "")
    for headers in [{"Origin": it} for it in origins] + [{"Host": it} for it in hosts]:
        for name, body in REQUESTS:
            assert Client(viewer.address).ask(name, body, **headers) == (403, b"")
    assert viewer.facts("status")["run"]["state"] == "none"


@pytest.mark.parametrize("host", ["localhost:9000", "127.0.0.1:9000", "[::1]:9000"])
def test_the_near_end_of_a_tunnel_may_have_another_port(serve, scan, host):
    status, _ = serve(scan).ask("picture", {"plane": "axial"}, Host=host, Origin=f"http://{host}")
    assert status == 200


def test_it_listens_on_loopback_only(serve, scan):
    port = f":{serve(scan).port:04X}"
    rows = [
        line.split()
        for table in Path("/proc/net").glob("tcp*")
        for line in table.read_text().splitlines()
    ]
    assert [row[1] for row in rows if row[1].endswith(port) and row[3] == "0A"] == [
        f"0100007F{port}"
    ]


def test_a_request_can_name_no_path(serve, scan, recording, tmp_path):
    np.savetxt(tmp_path / "angles.txt", np.arange(60) * 3)
    for source, plane in ((scan, "axial"), (recording, "bscan")):
        viewer = serve(source, output="volume.npy", mode="oct" if plane == "bscan" else None)
        before = sorted(tmp_path.iterdir())
        for name in viewer.facts("setup")["kinds"]:
            for text in ("angles.txt", "auto/../angles.txt", "rolling:/../angles.txt"):
                for request in ("picture", "run"):
                    status, _ = viewer.ask(request, {"plane": plane, "changes": {name: text}})
                    assert status == 400, name
        assert sorted(tmp_path.iterdir()) == before
    for name in ("../ct.h5", "..%2fct.h5", "deno.json", str(scan).lstrip("/")):
        assert viewer.ask(name) == (404, b"")
    viewer.picture("bscan", changes={"background": "rolling:16"})


def test_a_request_cannot_raise_a_limit_or_replace_a_file(serve, scan):
    viewer = serve(scan)
    for name, text in {"memory": "1T", "threads": "64", "force": "yes", "output": None}.items():
        refusal = f"the page cannot set --{name}".encode()
        assert viewer.ask("picture", {"plane": "axial", "changes": {name: text}}) == (400, refusal)


def test_sizes_are_bounded(serve, scan):
    viewer = serve(scan)
    status, message = viewer.ask("picture", {"plane": "axial", "changes": {"size": "8000"}})
    assert (status, b"4096 x 4096" in message) == (400, True)
    wild = {"index": -1e300, "box": [1e300, -5, None, "x"], "screen": [0, 1e300]}
    assert viewer.picture("axial", **wild).shape == (1, 48)
    for body in ("", "[]", "{", json.dumps({"plane": 3}), '{"plane": "axial", "changes": 1}'):
        assert viewer.ask("picture", body)[0] == 400
    assert viewer.ask("picture", "", **{"Content-Length": "20000"}) == (413, b"")


def test_the_rate_is_bounded(serve, scan):
    viewer = serve(scan)
    request = f"GET {viewer.folder}absent HTTP/1.1\r\nHost: localhost\r\n\r\n".encode()

    def is_refused():
        """Requests that do not wait for their answers are fast enough on a busy machine too."""
        with socket.create_connection(("127.0.0.1", viewer.port)) as connection:
            connection.sendall(request * 1000)
            lines = (line for line in connection.makefile("rb") if line.startswith(b"HTTP/"))
            return any(b" 429 " in next(lines) for _ in range(1000))

    assert eventually(is_refused)
    viewer.picture("axial")


def test_a_newer_request_cancels_an_older_one(serve, scan):
    viewer = serve(scan)
    older = Client(viewer.address)
    older.send("picture", {"plane": "axial", "page": 7, "number": 1, "changes": ENDLESS})
    eventually(lambda: viewer.facts("status")["fraction"] > 0)
    assert viewer.picture("axial", page=7, number=2).shape == (48, 48)
    assert older.receive()[0] == 409


def test_a_page_that_is_closed_cancels_its_request(serve, scan):
    viewer = serve(scan)
    closed = Client(viewer.address)
    closed.send("picture", {"plane": "axial", "page": 1, "changes": ENDLESS})
    eventually(lambda: viewer.facts("status")["fraction"] > 0)
    closed.connection.close()
    assert viewer.picture("axial", page=2).shape == (48, 48)


def test_memory_stays_flat_over_10000_requests(serve, scan, tomolith):
    tomolith.skip_if_sanitized()
    viewer = serve(scan, views="::4", slices="5:7", threads=1)
    planes = ("axial", "coronal", "sagittal", "projection", "sinogram")

    def ask_for(count):
        for i in range(count):
            changes = {
                "center": str(24 + i // 10 % 997 / 500),
                "filter": ("ramp", "hann")[i // 50 % 2],
            }
            if i % 100 == 99:
                viewer.connection.close()
                viewer.ask("picture", {"plane": "axial", "changes": {"paganin": "100"}})
            else:
                viewer.picture(
                    planes[i % 5], index=i % 11, screen=[20 + i % 40] * 2, changes=changes
                )
        return viewer.resident_bytes()

    settled = ask_for(1000)
    assert ask_for(10_000) - settled < 1 << 20
