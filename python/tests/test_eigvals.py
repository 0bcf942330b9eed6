import ctypes
import multiprocessing
import re
import threading
import time
import tracemalloc
from pathlib import Path

import numpy as np
import pytest
import qkspec

RANDOM = np.random.default_rng(0)


def assert_same_spectra(ours, a, tolerance=1e-10):
    theirs = np.linalg.eigvals(np.asarray(a, dtype=float))
    assert ours.shape == theirs.shape
    gaps = np.abs(ours[..., :, None] - theirs[..., None, :])
    assert max(gaps.min(-1).max(), gaps.min(-2).max()) < tolerance


@pytest.mark.parametrize("shape", [(1, 1), (5, 5), (70, 2, 2), (3, 11, 4, 4), (40000, 4, 4)])
def test_any_leading_shape(shape):
    a = RANDOM.standard_normal(shape)
    assert_same_spectra(qkspec.eigvals(a), a, 1e-9)


def test_any_strides_and_type():
    a = RANDOM.integers(-99, 99, (4, 6, 10, 10)).astype(float)
    unaligned = np.frombuffer(b" " + a.tobytes(), float, offset=1).reshape(a.shape)
    views = [
        a[::2, ::-1, ::2, ::2],
        a.swapaxes(0, 1),
        np.asfortranarray(a),
        a[0].T.T[::2],
        unaligned,
    ]
    for one in [
        *views,
        a.astype(">f8"),
        a.astype(np.int8),
        a.tolist(),
        np.broadcast_to(a[0, 0], a.shape),
    ]:
        values = qkspec.eigvals(one)
        assert values.dtype == np.complex128
        assert_same_spectra(values, one)
    assert qkspec.eigvals(a.astype(np.float32)).dtype == np.complex64
    assert_same_spectra(qkspec.eigvals(a.astype(np.float32)), a, 3e-5)
    assert_same_spectra(qkspec.eigvals(a, precision="single"), a, 2e-2)
    assert qkspec.eigvals(np.zeros((0, 3, 3))).shape == (0, 3)
    assert qkspec.eigvals(np.zeros((2, 0, 0))).shape == (2, 0)


def test_refusals_are_numpy_s():
    bad = np.zeros((3, 4, 2, 2))
    bad[2, 1, 0, 0] = np.nan
    with pytest.raises(np.linalg.LinAlgError, match=r"at \(2, 1\) has an entry that is NaN"):
        qkspec.eigvals(bad)
    for one in (np.zeros(3), np.zeros((2, 3)), 1.0, [[np.inf]]):
        with pytest.raises(np.linalg.LinAlgError):
            qkspec.eigvals(one)
    with pytest.raises(TypeError, match="real numbers"):
        qkspec.eigvals(np.eye(2, dtype=complex))


def test_the_input_is_neither_copied_nor_changed():
    a = RANDOM.standard_normal((2000, 16, 16))
    a.flags.writeable = False
    tracemalloc.start()
    qkspec.eigvals(a)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < a.nbytes / 4


def test_other_threads_run_meanwhile():
    a = RANDOM.standard_normal((16, 200, 200))
    worker = threading.Thread(target=lambda: qkspec.eigvals(a, solver="lapack", threads=1))
    worker.start()
    turns = 0
    while worker.is_alive():
        time.sleep(0.001)
        turns += 1
    assert turns > 10


def test_the_process_keeps_its_thread_settings():
    paths = {line.split()[-1] for line in Path("/proc/self/maps").read_text().splitlines()}
    # NumPy and SciPy may bring copies of their own, with other symbols.
    paths = {path for path in paths if not re.search(r"/(numpy|scipy)\.libs/", path)}
    blas = ctypes.CDLL(next(path for path in paths if "/libopenblas" in path))
    openmp = ctypes.CDLL(
        next(path for path in paths if re.search("/libg?omp", path) and "torch" not in path)
    )
    blas.openblas_set_num_threads(2)
    openmp.omp_set_num_threads(3)
    qkspec.eigvals(RANDOM.standard_normal((3, 9, 9)), solver="lapack", threads=1)
    assert (blas.openblas_get_num_threads(), openmp.omp_get_max_threads()) == (2, 3)


def spectrum_and_scan(a, model):
    return qkspec.eigvals(a, threads=2), len(qkspec.scan(model, weights_only=True, threads=2))


@pytest.mark.filterwarnings("ignore:.*fork:DeprecationWarning")
def test_a_forked_child_works_after_its_parent(model):
    a = RANDOM.standard_normal((4000, 8, 8))
    values, heads = spectrum_and_scan(a, model)
    with multiprocessing.get_context("fork").Pool(1) as pool:
        in_child = pool.apply_async(spectrum_and_scan, (a, model)).get(timeout=60)
    assert np.array_equal(in_child[0], values)
    assert in_child[1] == heads


@pytest.mark.parametrize(("scale", "size"), [(1e-50, "small"), (1e300, "large")])
def test_a_cast_does_not_lose_the_matrix(scale, size):
    with pytest.raises(np.linalg.LinAlgError, match=f"too {size} for single"):
        qkspec.eigvals(np.array([[1.0, 2], [3, 4]]) * scale, precision="single")
    assert qkspec.eigvals([[2, 1e-50], [0, 2]], precision="single").tolist() == [2, 2]
