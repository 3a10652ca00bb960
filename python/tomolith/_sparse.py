"""The product of a sparse matrix and a vector."""

from __future__ import annotations

from typing import TYPE_CHECKING, Any

import numpy as np

from ._library import ffi, invoke, lib, struct
from ._plans import Plan, PlanOptions
from ._sites import HOST, Array, on_host, site_of
from ._views import Shape

if TYPE_CHECKING:
    from typing_extensions import Unpack


class SparseMatrix(Plan):
    """A plan for products: `matrix @ vector`, or `matrix(vector, out=...)`.

    It copies a sparse matrix of SciPy or CuPy, or the compressed rows
    (values, column_indices, row_starts) of a matrix of `shape`.
    """

    _stem = "sparse"

    def __init__(
        self, matrix: Any, shape: tuple[int, int] | None = None, **options: Unpack[PlanOptions]
    ) -> None:
        super().__init__(**options)
        if hasattr(matrix, "tocsr"):
            rows = matrix.tocsr()
            matrix, shape = (rows.data, rows.indices, rows.indptr), rows.shape
        if shape is None or len(shape) != 2:
            raise TypeError("expected a sparse matrix, or compressed rows and their shape")
        values, *indices = (on_host(part) for part in matrix)
        if any(part.size and part.dtype.kind not in "iu" for part in indices):
            raise TypeError("column_indices and row_starts must be whole numbers")
        index_type = np.int32 if all(part.dtype == np.int32 for part in indices) else np.int64
        self.shape = shape
        self._values = np.array(HOST.adopt(values, "float32"))
        self._columns, self._starts = (part.astype(index_type, order="C") for part in indices)
        shapes = (self._values.shape, self._columns.shape, self._starts.shape)
        if shapes != ((values.size,), (values.size,), (shape[0] + 1,)):
            raise ValueError(f"compressed rows of shapes {shapes} do not fit a matrix of {shape}")

    def _create(self, context: Any, size: Shape, made: Any, **common: Any) -> None:
        matrix = struct(
            "tl_sparse_matrix",
            rows=self.shape[0],
            columns=self.shape[1],
            entries=len(self._values),
            index_type=f"i{8 * self._starts.itemsize}",
            row_starts=ffi.from_buffer(self._starts),
            column_indices=ffi.from_buffer(self._columns),
            values=ffi.from_buffer("float[]", self._values),
        )
        invoke(lib.tl_sparse_create, context, matrix, struct("tl_plan_options", **common), made)

    def __call__(self, vector: Array, *, out: Array | None = None) -> Array:
        site = site_of(vector)
        source = site.read(vector, "float32")
        product, target = site.output(out, tuple(self.shape[:1]), source)
        self._run(site, (), lib.tl_sparse_run, source.struct(), target.struct())
        return product

    def __matmul__(self, vector: Array) -> Array:
        return self(vector)


def sparse_product(
    matrix: Any, vector: Array, *, out: Array | None = None, **options: Unpack[PlanOptions]
) -> Array:
    """One product with a sparse matrix of SciPy or CuPy. For many, make a `SparseMatrix`."""
    return SparseMatrix(matrix, **options)(vector, out=out)
