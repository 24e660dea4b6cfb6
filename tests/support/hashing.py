from django.contrib.auth.hashers import Argon2PasswordHasher


class QuickArgon2(Argon2PasswordHasher):
    """The tests' own process hashes hundreds of passwords. Servers use the real costs."""

    time_cost, memory_cost, parallelism = 1, 64, 1

    def must_update(self, encoded):
        return False
