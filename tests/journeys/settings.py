"""The settings of a journey's server. The deployment tests use the real password hasher."""

from casino.settings import *  # noqa: F403

# Otherwise each visitor's first sign-in would hash their password again, at full cost.
PASSWORD_HASHERS = ["tests.support.hashing.QuickArgon2"]
