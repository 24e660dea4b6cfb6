"""The session store, the password backend and sign-in lock-outs."""
