"""Compiles the translations with Babel, when the wheel is built or a checkout starts.

The wheel contains only compiled files, so an installed package has nothing to compile.
"""

import json
import os
from io import BytesIO
from pathlib import Path

LOCALES = Path(__file__).resolve().parent / "locale"
# The comment on a message that the pages' scripts use.
FOR_SCRIPTS = "script"


def sources() -> list[Path]:
    return sorted(LOCALES.glob("*/LC_MESSAGES/django.po"))


def compile_changed() -> None:
    for source in sources():
        compiled = source.with_suffix(".mo")
        if not compiled.exists() or compiled.stat().st_mtime <= source.stat().st_mtime:
            compile_one(source)


def compile_one(source: Path) -> None:
    """Writes `django.mo` for Django, and `scripts.json` for the browser."""
    from babel.messages import mofile, pofile  # Imported late, as it is seldom needed.

    catalogue, compiled = pofile.read_po(BytesIO(source.read_bytes())), BytesIO()
    mofile.write_mo(compiled, catalogue)
    scripts = {
        message.context or (message.id if isinstance(message.id, str) else message.id[0]): said
        for message in catalogue
        if FOR_SCRIPTS in message.auto_comments and (said := message.string) and all(said)
    }
    _replace(source.with_name("scripts.json"), json.dumps(scripts, ensure_ascii=False).encode())
    _replace(source.with_suffix(".mo"), compiled.getvalue())


def _replace(path: Path, content: bytes) -> None:
    """Replace the file atomically, because several processes may start at once."""
    draft = path.with_name(f"{path.name}.{os.getpid()}")
    draft.write_bytes(content)
    draft.replace(path)
