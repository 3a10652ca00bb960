"""Where an array's elements lie, read from NumPy's description or from DLPack's."""

from __future__ import annotations

import ctypes
import math
from typing import Any, NamedTuple

from ._library import ffi, lib, words

Shape = tuple[int, ...]

# tl_type by NumPy's name for it: "f32" is "float32".
_FAMILIES = {"f": "float", "u": "uint", "i": "int"}
TYPES = {_FAMILIES[word[0]] + word[1:]: number for word, number in words("tl_type").items()}
_SIZES = {number: lib.tl_type_size(number) for number in TYPES.values()}


class View(NamedTuple):
    """Memory that stays valid while `owner` lives. Strides count elements."""

    owner: Any
    address: int
    type: int
    gpu: int | None
    shape: Shape
    strides: Shape

    def struct(self) -> Any:
        """The tl_array."""
        _, address, element, gpu, shape, strides = self
        if len(shape) > lib.TL_MAX_DIMS:
            raise ValueError(f"an array of shape {shape} has too many dimensions")
        data = ffi.cast("void *", address)
        place = gpu is not None
        return ffi.new("tl_array *", (data, element, place, gpu or 0, len(shape), shape, strides))

    def laid_out(self, shape: Shape, strides: Shape) -> View:
        return View(self.owner, self.address, self.type, self.gpu, shape, strides)

    def with_axis(self, axis: int, extent: int = 1) -> View:
        """With one more axis, along which the elements repeat."""
        shape, strides = self.shape, self.strides
        # An axis of one element gets the stride that leaves a contiguous array contiguous.
        stride = 0 if extent > 1 else math.prod(shape[axis:])
        return self.laid_out(
            (*shape[:axis], extent, *shape[axis:]), (*strides[:axis], stride, *strides[axis:])
        )

    def flattened(self) -> View:
        if len(self.shape) == 1:
            return self
        axes = enumerate(zip(self.shape, self.strides, strict=True))
        if any(n > 1 and step != math.prod(self.shape[axis + 1 :]) for axis, (n, step) in axes):
            raise ValueError("out must be contiguous")
        return self.laid_out((math.prod(self.shape),), (1,))

    def span(self) -> range:
        """From the lowest byte to past the highest."""
        size = _SIZES[self.type]
        reaches = [(n - 1) * step * size for n, step in zip(self.shape, self.strides, strict=True)]
        lowest = self.address + sum(reach for reach in reaches if reach < 0)
        return range(lowest, lowest + sum(map(abs, reaches)) + size)

    def overlaps(self, other: View) -> bool:
        mine, theirs = self.span(), other.span()
        return self.gpu == other.gpu and mine.start < theirs.stop and theirs.start < mine.stop


def view_of_strided(array: Any, address: int, element: int, gpu: int | None) -> View:
    """For NumPy and CuPy, whose strides count bytes."""
    size = array.itemsize
    strides = tuple([stride // size for stride in array.strides])
    return View(array, address, element, gpu, array.shape, strides)


class _Tensor(ctypes.Structure):
    """DLPack's DLTensor, with which a capsule's DLManagedTensor begins."""

    _fields_ = (
        ("data", ctypes.c_size_t),
        ("device_type", ctypes.c_int32),
        ("device_id", ctypes.c_int32),
        ("ndim", ctypes.c_int32),
        ("code", ctypes.c_uint8),
        ("bits", ctypes.c_uint8),
        ("lanes", ctypes.c_uint16),
        ("shape", ctypes.POINTER(ctypes.c_int64)),
        ("strides", ctypes.POINTER(ctypes.c_int64)),
        ("byte_offset", ctypes.c_uint64),
    )


_open_capsule = ctypes.PYFUNCTYPE(ctypes.c_void_p, ctypes.py_object, ctypes.c_char_p)(
    ("PyCapsule_GetPointer", ctypes.pythonapi)
)
_DLPACK_FAMILIES = ("int", "uint", "float")


def view_of_capsule(capsule: Any, gpu: int | None) -> View:
    """The capsule is not marked as used, so it lets go of the array when the view goes."""
    tensor = _Tensor.from_address(_open_capsule(capsule, b"dltensor"))
    ndim = tensor.ndim
    shape = tuple(tensor.shape[:ndim])
    if given := tensor.strides:
        strides = tuple(given[:ndim])
    else:
        strides = tuple(math.prod(shape[axis + 1 :]) for axis in range(ndim))
    element = TYPES[f"{_DLPACK_FAMILIES[tensor.code]}{tensor.bits}"]
    return View(capsule, tensor.data + tensor.byte_offset, element, gpu, shape, strides)
