"""The real settings, with the bare view served beside the house."""

from casino.settings import *  # noqa: F403

ROOT_URLCONF = "tests.benchmarks.bare.urls"
