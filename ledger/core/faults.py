"""Words for an exception, so that staff never see a class name. The log has the details."""

import re

_KNOWN = {
    "ConnectionRefusedError": "the connection was refused",
    "ConnectionResetError": "the connection was dropped",
    "ConnectionAbortedError": "the connection was dropped",
    "BrokenPipeError": "the connection was dropped",
    "RemoteDisconnected": "the connection was closed with no answer",
    "IncompleteRead": "the answer was truncated",
    "BadStatusLine": "the answer was not HTTP",
    "SSLCertVerificationError": "its TLS certificate could not be verified",
    "SSLEOFError": "the TLS connection was dropped",
    "SSLError": "the TLS connection failed",
    "TimeoutError": "it timed out",
    "PermissionError": "permission was denied",
    "FileNotFoundError": "a file is missing",
    "EndpointConnectionError": "it could not be reached",
    "NoCredentialsError": "it was given no credentials",
    "BooksRefused": "the ledger refused a transfer",
    "CardKeyMissing": "the key to its cards is missing",
    "ReplayMismatch": "the round does not replay as it was stored",
    "Unloadable": "its game or terms no longer load",
}


def describe(fault: BaseException | str, otherwise: str = "an unexpected error") -> str:
    """Describe an exception, or a stored fault, which in older rows is an exception's name."""
    name = fault if isinstance(fault, str) else type(fault).__name__
    is_class_name = not isinstance(fault, str) or re.fullmatch(r"[A-Z][A-Za-z0-9]+", name)
    return _KNOWN.get(name, otherwise) if is_class_name else name
