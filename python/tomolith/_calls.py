"""One call into C: the caller's stream, progress, and Ctrl-C."""

from __future__ import annotations

import contextlib
import functools
import math
import threading
from collections.abc import Callable, Iterator
from types import TracebackType
from typing import Any

from ._library import ffi, invoke, struct

#: A function that is told how much is done, from 0 to 1, or True for a bar. An exception from the
#: function stops the call and reaches the caller. A solver tells it an Iteration.
Progress = Callable[[float], object] | bool


class Iteration(float):
    """How much of a solver's work is done, with its `iteration` and its `residual`, |Ax - b| / |b|,
    in the slices under way. Before their first iteration, those are 0 and NaN."""

    iteration: int = 0
    residual: float = math.nan


def with_residual(
    tell: Callable[[float], object] | None, latest: Callable[[], tuple[int, float]]
) -> Callable[[float], object] | None:
    def tell_iteration(fraction: float) -> None:
        told, (iteration, residual) = Iteration(fraction), latest()
        if iteration:
            told.iteration, told.residual = iteration, residual
        assert tell
        tell(told)

    return tell and tell_iteration


@contextlib.contextmanager
def shown(progress: Progress | None) -> Iterator[Callable[[float], object] | None]:
    """The function to tell. For True it moves a bar, in a terminal or a notebook."""
    if progress is not True:
        yield progress or None
        return
    from tqdm.auto import tqdm

    layout = "{percentage:3.0f}% {bar} {elapsed}, {remaining} left{postfix}"
    with tqdm(total=100, bar_format=layout) as bar:

        def move(fraction: float) -> None:
            if isinstance(fraction, Iteration) and fraction.iteration:
                bar.set_postfix_str(f"residual {fraction.residual:.3g}", refresh=False)
            bar.update(int(100 * fraction) - bar.n)

        yield move
        bar.update(100 - bar.n)


class Listener:
    """Lets C call back into Python, which is also when Python runs its signal handlers."""

    def __init__(self, progress: Callable[[float], object] | None) -> None:
        self.progress = progress
        self.raised: BaseException | None = None

    def invoke(self, options: Any, function: Callable[..., int], *arguments: Any) -> None:
        """`options` is the struct among the arguments that has the members progress and user."""
        options.progress = _tell
        options.user = handle = ffi.new_handle(self)
        try:
            invoke(function, *arguments)
        except RuntimeError:
            if self.raised is None:
                raise
        del handle
        if self.raised is not None:
            raise self.raised


def keep_raised(kind: type[BaseException], raised: BaseException, trace: TracebackType) -> None:
    # A KeyboardInterrupt comes before the callback's first line, where no `try` could catch it.
    ffi.from_handle(trace.tb_frame.f_locals["user"]).raised = raised


def _on_progress(user: Any, fraction: float) -> int:
    listener = ffi.from_handle(user)
    if listener.progress is not None:
        listener.progress(fraction)
    return listener.raised is not None


_tell = ffi.callback("tl_progress_fn", _on_progress, error=1, onerror=keep_raised)


@functools.lru_cache(maxsize=64)
def _plain_call(stream: int, waits: bool) -> Any:
    return struct("tl_call", stream=ffi.cast("void *", stream), waits=waits)


def run(
    function: Callable[..., int],
    arguments: tuple[Any, ...],
    stream: int,
    progress: Progress | None,
    waits: bool,
) -> None:
    """Calls a function whose last arguments are a tl_call and a tl_error. Unless it `waits`, work
    on GPU arrays is only queued."""
    call = _plain_call(stream, waits)
    if progress or (waits and threading.current_thread() is threading.main_thread()):
        call = ffi.new("tl_call *", call[0])
        with shown(progress) as tell:
            Listener(tell).invoke(call, function, *arguments, call)
    else:
        invoke(function, *arguments, call)


def run_on_host(
    function: Callable[..., int], *arguments: Any, progress: Progress | None = None
) -> None:
    run(function, arguments, 0, progress, True)
