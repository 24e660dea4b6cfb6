"""Accounts, the posting of transfers between them, and their hash chains."""

from .posting import (
    MAX_TRANSFER,
    Draft,
    Posted,
    Posting,
    already_posted,
    caller_key,
    first_request,
    post,
)

__all__ = [
    "MAX_TRANSFER",
    "Draft",
    "Posted",
    "Posting",
    "already_posted",
    "caller_key",
    "first_request",
    "post",
]
