from django.contrib.auth.hashers import Argon2PasswordHasher


class QuickArgon2(Argon2PasswordHasher):
    """For the tests' own process and the journeys' servers, which hash hundreds of passwords."""

    time_cost, memory_cost, parallelism = 1, 64, 1

    def must_update(self, encoded):
        return False
