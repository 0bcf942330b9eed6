"""A solver for the race: bench-eigen --peer examples/peers/by_polynomial.py --table

It takes the roots of each characteristic polynomial. That is right for small, tame matrices, and
the race shows where it stops being so.
"""

import numpy as np
from numpy.typing import NDArray


def eigvals(stack: NDArray[np.float64]) -> NDArray[np.complex128]:
    """Takes b matrices as a b×n×n array, and returns their eigenvalues as b×n."""
    count, order, _ = stack.shape
    if order > 32:
        raise ValueError("too large for this method")  # which costs only that row
    companions = np.zeros_like(stack) + np.eye(order, k=-1)
    remainder = np.broadcast_to(np.eye(order), stack.shape)
    for k in range(order):  # Faddeev and LeVerrier's recurrence
        product = stack @ remainder
        coefficient = np.trace(product, axis1=1, axis2=2) / (k + 1)
        companions[:, 0, k] = coefficient
        remainder = product - coefficient.reshape(count, 1, 1) * np.eye(order)
    return np.linalg.eigvals(companions).astype(np.complex128)
