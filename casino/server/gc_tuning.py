"""Keeps Python's garbage collector from stopping play."""

import gc

from django.urls import get_resolver


def freeze_loaded_code() -> None:
    """Call once a server has started. A full collection would otherwise walk all of the code that
    is loaded, every few seconds, for a fifth of a second in which nobody can move."""
    get_resolver().check()  # Loads every view.
    gc.collect()
    gc.freeze()
    # About ten requests' worth. Five times as much stops the process for 40 ms at a time.
    gc.set_threshold(2000)
