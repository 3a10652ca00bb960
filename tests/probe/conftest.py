"""One real run of the probe, and saved results made up for the reports."""

import json
from types import SimpleNamespace

import pytest


@pytest.fixture(scope="session")
def probed(lasting_tomolith, device):
    paths = {kind: lasting_tomolith.folder / f"{device}.{kind}" for kind in ("json", "csv", "html")}
    done = lasting_tomolith.run("probe", *[f"-o{path}" for path in paths.values()], device=device)
    return SimpleNamespace(text=done.stdout, **paths)


@pytest.fixture
def save(tmp_path):
    def write(name, document):
        (tmp_path / name).write_text(json.dumps(document))
        return name

    return write
