"""The C library: opening it, filling its structs, and turning its statuses into exceptions."""

from __future__ import annotations

import functools
import importlib
import os
from collections.abc import Callable
from typing import Any

ffi: Any = importlib.import_module("._declarations", __package__).ffi
lib: Any = ffi.dlopen(os.path.join(os.path.dirname(__file__), "libtomolith_python.so"))

EXCEPTIONS: dict[int, type[Exception]] = {
    lib.TL_ERROR_ARGUMENT: ValueError,
    lib.TL_ERROR_UNSUPPORTED: ValueError,
    lib.TL_ERROR_DATA: ValueError,
    lib.TL_ERROR_MEMORY: MemoryError,
    lib.TL_ERROR_FILE: OSError,
    lib.TL_ERROR_BUSY: BlockingIOError,
}
_ERROR = ffi.typeof("tl_error *")


def text(pointer: Any) -> str:
    """A C string; NULL is empty."""
    return os.fsdecode(ffi.string(pointer)) if pointer else ""


def invoke(function: Callable[..., int], *arguments: Any) -> None:
    """Calls a function whose last argument is a tl_error. cffi releases the GIL meanwhile."""
    error = ffi.new(_ERROR)
    if status := function(*arguments, error):
        raise EXCEPTIONS.get(status, RuntimeError)(text(error.message))


@functools.cache
def words(enumeration: str) -> dict[str, int]:
    """An enumeration as the command line spells it: TL_FILTER_SHEPP_LOGAN is "shepp-logan"."""
    members = sorted(ffi.typeof(enumeration).relements.items(), key=lambda member: member[1])
    names = [name.lower().split("_") for name, _ in members]
    shared = next(at for at, parts in enumerate(zip(*names, strict=False)) if len(set(parts)) > 1)
    return {"-".join(name[shared:]): it[1] for name, it in zip(names, members, strict=True)}


def number_of(enumeration: str, word: str, argument: str) -> int:
    known = words(enumeration)
    if word not in known:
        raise ValueError(f"{argument} must be one of {', '.join(known)}, not {word!r}")
    return known[word]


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
