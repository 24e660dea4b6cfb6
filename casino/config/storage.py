"""Builds the storage settings for keeping exports in an S3-compatible store."""

from contextlib import suppress
from importlib import import_module
from importlib.util import find_spec
from typing import Any
from urllib.parse import urlsplit

from django.core.exceptions import ImproperlyConfigured


def described_by(url: str, key_id: str, secret: str, region: str) -> dict[str, Any]:
    """Every option is explicit, so boto3 never looks for keys in a file or a metadata service."""
    endpoint, bucket, folder = _parts(url)
    if not (key_id and secret):
        raise ImproperlyConfigured(
            "CASINO_EXPORTS_URL needs CASINO_EXPORTS_KEY_ID and CASINO_EXPORTS_SECRET."
        )
    if not (find_spec("storages") and find_spec("boto3")):
        raise ImproperlyConfigured(
            "CASINO_EXPORTS_URL needs django-storages and boto3:"
            " pip install -r deploy/cluster/requirements.txt"
        )
    client = import_module("botocore.config").Config(
        defaults_mode="legacy",  # `auto` would ask the metadata service where this machine is.
        s3={"addressing_style": "path"},
        signature_version="s3v4",
        connect_timeout=2,
        read_timeout=20,
        retries={"total_max_attempts": 2},
        # Not every store takes the newer checksums.
        request_checksum_calculation="when_required",
        response_checksum_validation="when_required",
    )
    options = {
        "endpoint_url": endpoint,
        "bucket_name": bucket,
        "location": folder,
        "region_name": region,
        "access_key": key_id,
        "secret_key": secret,
        "security_token": None,
        "session_profile": None,
        "client_config": client,
    }
    return {"BACKEND": "storages.backends.s3.S3Storage", "OPTIONS": options}


def _parts(url: str) -> tuple[str, str, str]:
    with suppress(ValueError):
        parts = urlsplit(url)
        bucket, _, folder = parts.path.strip("/").partition("/")
        plain = parts.hostname and parts.port != 0 and not (parts.username or parts.query)
        if parts.scheme in ("http", "https") and plain and bucket:
            return f"{parts.scheme}://{parts.netloc}", bucket, folder
    raise ImproperlyConfigured(
        "CASINO_EXPORTS_URL must look like https://host/bucket or https://host/bucket/folder."
    )
