import time
from base64 import b32decode

from django_otp.oath import hotp

STEP_SECONDS = 30


class AuthenticatorApp:
    """Gives codes that the server accepts, even if a 30-second step ends while one is on its way.

    The server takes a code that arrives late to mean that the app's clock is one step slow, and
    then refuses a code from one step ahead. So this runs ahead only to avoid a used code.
    """

    def __init__(self, secret):
        self.key, self.used_step = b32decode(secret), 0

    def code(self):
        self.used_step = max(int(time.time()) // STEP_SECONDS, self.used_step + 1)
        return f"{hotp(self.key, self.used_step):06}"
