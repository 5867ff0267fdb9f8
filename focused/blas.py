"""Keeps NumPy to one thread. A page's matrices are small, and waking more threads costs up to ten times the product."""

from collections.abc import MutableMapping


def use_one_blas_thread(environment: MutableMapping[str, str]) -> None:
    """For the environment of a process that has not imported NumPy yet. A number that the user set stays."""
    environment.setdefault("OPENBLAS_NUM_THREADS", "1")
