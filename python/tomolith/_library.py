"""The C library: opening it, filling its structs, and turning its statuses into exceptions."""

from __future__ import annotations

import dataclasses
import functools
import importlib
import os
import sys
import warnings
from collections.abc import Callable, Collection
from typing import Any, TypeVar

ffi: Any = importlib.import_module("._declarations", __package__).ffi
LIBRARY = os.path.join(os.path.dirname(__file__), "libtomolith_python.so")
lib: Any = ffi.dlopen(LIBRARY)

EXCEPTIONS: dict[int, type[Exception]] = {
    lib.TL_ERROR_ARGUMENT: ValueError,
    lib.TL_ERROR_UNSUPPORTED: ValueError,
    lib.TL_ERROR_DATA: ValueError,
    lib.TL_ERROR_MEMORY: MemoryError,
    lib.TL_ERROR_FILE: OSError,
    lib.TL_ERROR_BUSY: BlockingIOError,
}
_ERROR = ffi.typeof("tl_error *")
Record = TypeVar("Record")


def text(pointer: Any) -> str:
    """A C string; NULL is empty."""
    return os.fsdecode(ffi.string(pointer)) if pointer else ""


def invoke(function: Callable[..., int], *arguments: Any) -> None:
    """Calls a function whose last argument is a tl_error. cffi releases the GIL meanwhile."""
    error = ffi.new(_ERROR)
    if status := function(*arguments, error):
        raise EXCEPTIONS.get(status, RuntimeError)(text(error.message))


def warn(message: str) -> None:
    """The warning points at the caller's line, so that Python shows it once for each of those."""
    frame, level = sys._getframe(), 1
    while frame.f_back and frame.f_globals.get("__package__") == __package__:
        frame, level = frame.f_back, level + 1
    warnings.warn(message, stacklevel=level)


def record(kind: type[Record], found: Any, /, **others: Any) -> Record:
    """A dataclass from `others`, and from the struct's members of the same names."""
    for field in dataclasses.fields(kind):  # type: ignore[arg-type]
        if field.name not in others:
            value = getattr(found, field.name)
            others[field.name] = bool(value) if field.type == "bool" else value
    return kind(**others)


@functools.cache
def words(enumeration: str) -> dict[str, int]:
    """An enumeration as the command line spells it: TL_FILTER_SHEPP_LOGAN is "shepp-logan"."""
    members = sorted(ffi.typeof(enumeration).relements.items(), key=lambda member: member[1])
    names = [name.lower().split("_") for name, _ in members]
    shared = next(at for at, parts in enumerate(zip(*names, strict=False)) if len(set(parts)) > 1)
    return {"-".join(name[shared:]): it[1] for name, it in zip(names, members, strict=True)}


def expect_word(known: Collection[str], word: str, argument: str) -> str:
    if word not in known:
        raise ValueError(f"{argument} must be one of {', '.join(known)}, not {word!r}")
    return word


def number_of(enumeration: str, word: str, argument: str) -> int:
    known = words(enumeration)
    return known[expect_word(known, word, argument)]


def word_of(enumeration: str, number: int) -> str:
    return next(word for word, value in words(enumeration).items() if value == number)


@functools.cache
def _layout(name: str) -> tuple[Any, Any, dict[str, Any]]:
    """The type of a pointer to a struct, its defaults, and the types of its members."""
    defaults = ffi.new(f"{name} *")
    getattr(lib, f"{name}_initialize")(defaults)
    members = {member: field.type for member, field in ffi.typeof(name).fields}
    return ffi.typeof(defaults), defaults[0], members


def struct(name: str, /, **members: Any) -> Any:
    """A struct with its defaults and these members. None keeps a default, and enumerations take
    words. The caller keeps alive whatever a member points to."""
    pointer, defaults, types = _layout(name)
    made = ffi.new(pointer, defaults)
    for member, value in members.items():
        if value is None:
            continue
        if types[member].kind == "enum":
            value = number_of(types[member].cname, value, member)
        try:
            setattr(made, member, value)
        except (TypeError, OverflowError) as problem:
            raise type(problem)(f"{member} cannot be {value!r}: {problem}") from None
    return made
