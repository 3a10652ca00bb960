"""Where an array's elements lie, read from its library's own description or from DLPack's."""

from __future__ import annotations

import ctypes
import math
from dataclasses import dataclass
from typing import Any

from ._library import ffi, lib, words

Shape = tuple[int, ...]

# tl_type by NumPy's name for it: "f32" is "float32".
_FAMILIES = {"f": "float", "u": "uint", "i": "int"}
TYPES = {_FAMILIES[word[0]] + word[1:]: number for word, number in words("tl_type").items()}
TYPE_NAMES = {number: name for name, number in TYPES.items()}
_SIZES = {number: lib.tl_type_size(number) for number in TYPES.values()}


_MOST_AXES = lib.TL_MAX_DIMS
_ARRAY, _POINTER = ffi.typeof("tl_array *"), ffi.typeof("void *")


@dataclass(slots=True)
class View:
    """Memory that stays valid while `owner` lives. Strides count elements."""

    owner: Any
    address: int
    type: int
    gpu: int | None
    shape: Shape
    strides: Shape

    def members(self) -> tuple[Any, ...]:
        """Of the tl_array, to assign to one."""
        gpu, ndim = self.gpu, len(self.shape)
        if ndim > _MOST_AXES:
            raise ValueError(f"an array of shape {self.shape} has too many dimensions")
        data = ffi.cast(_POINTER, self.address)
        return data, self.type, gpu is not None, gpu or 0, ndim, self.shape, self.strides

    def struct(self) -> Any:
        return ffi.new(_ARRAY, self.members())

    def laid_out(self, shape: Shape, strides: Shape) -> View:
        return View(self.owner, self.address, self.type, self.gpu, shape, strides)

    def with_axis(self, axis: int) -> View:
        """With one more axis of one element, whose stride keeps a contiguous array so."""
        shape, strides = self.shape, self.strides
        stride = math.prod(shape[axis:])
        return self.laid_out(
            (*shape[:axis], 1, *shape[axis:]), (*strides[:axis], stride, *strides[axis:])
        )

    def flattened(self) -> View:
        if len(self.shape) == 1:
            return self
        axes = enumerate(zip(self.shape, self.strides, strict=True))
        if any(n > 1 and step != math.prod(self.shape[axis + 1 :]) for axis, (n, step) in axes):
            raise ValueError("out must be contiguous")
        return self.laid_out((math.prod(self.shape),), (1,))

    def joined(self) -> View:
        """With its first two axes as one."""
        (count, inner, *shape), (outer_step, step, *strides) = self.shape, self.strides
        if count > 1 and inner > 1 and outer_step != inner * step:
            raise ValueError("the volumes of out must follow one another in memory")
        return self.laid_out((count * inner, *shape), (step if inner > 1 else outer_step, *strides))

    def span(self) -> tuple[int, int]:
        """The addresses of the lowest byte and past the highest."""
        below = above = 0
        for axis, stride in enumerate(self.strides):
            if stride < 0:
                below += (self.shape[axis] - 1) * stride
            else:
                above += (self.shape[axis] - 1) * stride
        size = _SIZES[self.type]
        return self.address + below * size, self.address + (above + 1) * size

    def overlaps(self, other: View) -> bool:
        (start, stop), (other_start, other_stop) = self.span(), other.span()
        return self.gpu == other.gpu and start < other_stop and other_start < stop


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
