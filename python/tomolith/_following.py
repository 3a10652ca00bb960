"""A scan that is still being written."""

from __future__ import annotations

import time
from collections.abc import Callable
from typing import NamedTuple

from ._calls import Progress

_NAP_SECONDS = 0.02


class Arrival(NamedTuple):
    """What `Job.poll()` found. The views of an OCT recording are its B-scans."""

    views: int
    expected_views: int | None
    is_complete: bool
    has_changed: bool  # what the job made before may be out of date


def wait_for_end(poll: Callable[[], Arrival], progress: Progress | None) -> None:
    while not poll().is_complete:
        if callable(progress):
            progress(0.0)
        time.sleep(_NAP_SECONDS)
