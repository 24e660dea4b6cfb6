"""Where exports are kept: in the data directory, or in the store that the settings name."""

import errno
import logging
import shutil
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import IO, Any

from django.conf import settings
from django.core.files import File
from django.core.files.storage import FileSystemStorage, Storage, storages

from ledger.core.refusals import Refusal

from ..models import Export

logger = logging.getLogger(__name__)


class StoreFailed(Refusal):
    status = 503

    def __init__(self, error: Exception) -> None:
        # The error's text may contain an address or a key's id, so only the log gets it.
        logger.warning("the store of exports failed: %s", error)
        code = (getattr(error, "response", None) or {}).get("Error", {}).get("Code")
        cause = f" ({code[:60]})." if code else ". The server's log has the cause."
        super().__init__("unavailable", f"The store of exports failed{cause}")


class _Draft(File):
    def temporary_file_path(self) -> str:
        """Django's file storage moves a file that has this method, which is atomic."""
        return str(self.file and self.file.name)


@contextmanager
def scratch(export: Export) -> Iterator[Path]:
    """Yield a temporary local folder in which to build the export."""
    _folder().mkdir(exist_ok=True)
    clear_scratch()
    with tempfile.TemporaryDirectory(prefix=f"draft-{export.pk}-", dir=_folder()) as made:
        yield Path(made)


def clear_scratch() -> None:
    """Remove the temporary folders of builds that were killed."""
    for left in _folder().glob("draft-*-*"):
        number = left.name.split("-")[1]
        if not Export.objects.filter(pk=number, status=Export.Status.BUILDING).exists():
            shutil.rmtree(left, ignore_errors=True)


def keep(export: Export, draft: Path) -> None:
    with draft.open("rb") as file, _asking_the_store():
        _store().save(_name(export), _Draft(file))


def remove(export: Export) -> None:
    _local().delete(_name(export))
    with _asking_the_store():
        _store().delete(_name(export))


def opened(export: Export) -> tuple[IO[bytes], int]:
    """Return the open file and its size. A file older than the store is still in the folder."""
    with _asking_the_store():
        for store in (_local(), _store()):
            with suppress(FileNotFoundError):
                file: Any = store.open(_name(export))
                # Stream from S3, because reading the file object would first download all of it.
                return file.obj.get()["Body"] if hasattr(file, "obj") else file, file.size
    raise Refusal("export_gone", "The file is no longer where exports are kept.")


def disk_is_full(error: BaseException | None) -> bool:
    """Look through the chain of exceptions, because libraries wrap the error in their own."""
    if isinstance(error, OSError) and error.errno in (errno.ENOSPC, errno.EDQUOT):
        return True
    return error is not None and disk_is_full(error.__context__)


@contextmanager
def _asking_the_store() -> Iterator[None]:
    try:
        yield
    except Exception as error:  # Each kind of store has errors of its own.
        raise StoreFailed(error) from error


def _store() -> Storage:
    return storages["exports"] if "exports" in settings.STORAGES else _local()


def _local() -> Storage:
    return FileSystemStorage(_folder(), allow_overwrite=True)


def _folder() -> Path:
    return Path(settings.CASINO_DATA_DIR) / "exports"


def _name(export: Export) -> str:
    return f"{export.pk}.{export.format}"
