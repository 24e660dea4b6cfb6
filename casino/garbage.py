"""Keeps Python's garbage collector from stopping play."""

import gc

from django.urls import get_resolver


def settle() -> None:
    """Call once a server has started. A full collection would otherwise walk all of the code that
    is loaded, every few seconds, for a fifth of a second in which nobody can move."""
    get_resolver().check()  # Loads every view.
    gc.collect()
    gc.freeze()
    # Enough that what a request makes is nearly always gone before anyone looks at it.
    gc.set_threshold(10_000)
