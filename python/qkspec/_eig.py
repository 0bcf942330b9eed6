"""The batched solver, for NumPy."""

import math
from typing import Any, Literal

import numpy as np
from numpy.linalg import LinAlgError
from numpy.typing import ArrayLike, NDArray

from . import _core

_ENTRIES_AT_ONCE = 1 << 19


def _as_array(a: Any) -> NDArray[Any]:  # noqa: ANN401
    if hasattr(a, "detach"):  # a tensor, which may track gradients or have a type that NumPy lacks
        a = a.detach()
        a = a.float() if str(a.dtype).endswith("bfloat16") else a
    return np.asarray(a)


def _cast(rows: NDArray[Any], real: np.dtype[Any], precision: str) -> NDArray[Any]:
    """A cast may lose an entry that hardly counts, but not a matrix's largest."""
    faults: list[str] = []
    with np.errstate(over="call", under="call", call=lambda fault, _: faults.append(fault)):
        cast = np.require(rows, real, ["C", "A"])
    limits = np.finfo(real)
    for largest in np.abs(rows).max(axis=(1, 2)) if faults else []:
        if 0 < largest < limits.tiny / limits.eps or limits.max < largest < np.inf:
            size = "large" if largest > 1 else "small"
            raise LinAlgError(
                f"the entry {largest} is too {size} for {precision} precision; scale the matrix"
            )
    return cast


def eigvals(
    a: ArrayLike,
    *,
    precision: Literal["double", "single"] = "double",
    solver: Literal["batched", "lapack", "eigen", "armadillo"] = "batched",
    threads: int | None = None,
) -> NDArray[np.complexfloating[Any, Any]]:
    """The eigenvalues of real square matrices, as `numpy.linalg.eigvals` gives them.

    `a` has the shape (..., n, n), and the result (..., n), in no particular order. It is always
    complex: complex64 for float32 input or single precision, and otherwise complex128. As in NumPy
    the work is in double precision, unless `precision="single"` asks for twice the speed.

    Raises `LinAlgError` if a matrix is not square, is not finite, or does not converge.
    """
    array = _as_array(a)
    if array.ndim < 2 or array.shape[-1] != array.shape[-2]:
        raise LinAlgError(f"the last two dimensions must be square, and the shape is {array.shape}")
    if array.dtype.kind not in "fiub":
        raise TypeError(f"the matrices must be real numbers, and their dtype is {array.dtype}")
    if precision not in ("double", "single") or (threads is not None and not 0 < threads <= 1024):
        raise ValueError("precision must be 'double' or 'single', and threads from 1 to 1024")
    real = np.dtype(np.float64 if precision == "double" else np.float32)
    working = np.result_type(real, np.complex64)
    narrow = array.dtype.kind == "f" and array.dtype.itemsize <= 4
    leading, order = array.shape[:-2], array.shape[-1]
    count = math.prod(leading)
    values = np.empty((count, order), np.complex64 if narrow else working)
    flat = (
        array.reshape(count, order, order) if array.flags.c_contiguous or array.ndim <= 3 else None
    )

    # In parts, so that Ctrl-C is heard and only a part is ever converted. The last takes the
    # remainder, since a lone matrix would be solved another way.
    part = max(_ENTRIES_AT_ONCE // max(order * order, 1) // 64, 1) * 64
    edges = [*range(0, max(count - part, 0) + 1, part), count] if values.size else []
    for first, end in zip(edges, edges[1:], strict=False):
        rows = (
            array[np.unravel_index(np.arange(first, end), leading)]
            if flat is None
            else flat[first:end]
        )
        matrices = _cast(rows, real, precision)
        in_place = values.dtype == working
        found = values[first:end] if in_place else np.empty((end - first, order), working)
        if fault := _core.eigenvalues(matrices, found, solver, threads or 0):
            place = tuple(map(int, np.unravel_index(first + fault[0], leading)))
            raise LinAlgError(f"the matrix{f' at {place}' if place else ''} {fault[1]}")
        if not in_place:
            values[first:end] = found
    return values.reshape(*leading, order)
