"""`make messages`: brings each catalogue up to date with the source, and lists what it lacks.

Given a JSON file such as `{"Top up": {"es": "Recargar", ...}}`, it takes translations from that.
What it lists is in the same form. The catalogues are sorted and hold no dates or line numbers, so
they seldom conflict; when one does, running this keeps both sides.
"""

import json
import os
import re
import subprocess
import sys
from functools import cache
from io import BytesIO, StringIO
from pathlib import Path

from babel.messages import Catalog, pofile
from babel.messages.extract import DEFAULT_KEYWORDS, extract
from django.conf import settings
from django.utils.translation import templatize, to_locale

from casino import catalogues
from games.rules import commentary  # noqa: F401  It declares phrases.
from games.rules.engine.fields import DEFAULT_FIELDS
from games.rules.engine.phrases import ENGLISH
from games.rules.registry import GAMES

ROOT = catalogues.LOCALES.parent.parent
SCRIPTS = ROOT / "games/static/games/js"
KEYWORDS = DEFAULT_KEYWORDS | dict.fromkeys(("say", "mark", "gettext_lazy", "gettext_noop"))
KEYWORDS |= {"say_count": (1, 2), "ngettext_lazy": (1, 2), "pgettext_lazy": ((1, "c"), 2)}
_STRING = r'"(?:[^"\\\n]|\\.)*"'
SCRIPT_CALL = re.compile(rf"\b(?:say|sayNodes|sayCount)\(\s*({_STRING})(?:,\s*({_STRING}))?")
_DJANGO_LACKS = (
    "This password is too short. It must contain at least %d character.",
    "This password is too short. It must contain at least %d characters.",
)
_HEADER = """msgid ""
msgstr ""
"Language: {}\\n"
"Content-Type: text/plain; charset=utf-8\\n"
"Plural-Forms: {}\\n"

"""


@cache
def our_codes():
    """From a new process, since in this one a test's own game may have declared phrases."""
    script = (
        "from games.rules import commentary, registry; from games.rules.engine import phrases;"
        " print(*phrases.ENGLISH, sep='\\n')"
    )
    return set(
        subprocess.check_output([sys.executable, "-c", script], cwd=ROOT, text=True).splitlines()
    )


def in_source():
    """Each message as its context and its English, with whether the scripts need it."""
    found = {(None, _DJANGO_LACKS): False}
    python = [path for app in ("casino", "games", "ledger") for path in (ROOT / app).rglob("*.py")]
    texts = [path.read_text("utf-8") for path in python]
    texts += [_as_python(path) for path in (ROOT / "templates").rglob("*.html")]
    for text in filter(re.compile(r"\b(say|mark|_\()|gettext").search, texts):
        for _, message, _, context in extract("python", BytesIO(text.encode()), KEYWORDS):
            found[context, message] = False
    found |= {(None, text): False for text in _declared_by_games() if text}
    for code, text in ENGLISH.items():
        if code in our_codes():
            found[code, text] = code.startswith(("action.", "choice.", "played."))
    for path in SCRIPTS.rglob("*.js"):
        for one, many in SCRIPT_CALL.findall(path.read_text("utf-8")):
            found[None, (json.loads(one), json.loads(many)) if many else json.loads(one)] = True
    return found


def _as_python(template):
    return re.sub(r"(?m)^ +", "", templatize(template.read_text("utf-8")))


def _declared_by_games():
    for game in GAMES.values():
        yield from (game.title, game.summary)
        for term in game.described_terms().values():
            yield from (term.label, term.null)
        for field in (*game.move_fields, *DEFAULT_FIELDS):
            yield from (getattr(field, name, "") for name in ("label", "over", "refusal"))


def path_of(code):
    return catalogues.LOCALES / to_locale(code) / "LC_MESSAGES" / "django.po"


def read(code):
    text = path_of(code).read_text("utf-8") if path_of(code).exists() else ""
    merged = re.sub(r"(?m)^(<{7}|={7}|>{7}).*", "", text)
    return pofile.read_po(StringIO(merged), locale=to_locale(code))


def name_of(context, english):
    english = english if isinstance(english, str) else english[0]
    return f"{context}|{english}" if context else english


def updated(code, wanted, given):
    """The catalogue's text, and the names of the messages that it has no translation for."""
    old, new, lacking = read(code), Catalog(to_locale(code)), []
    for context, english in sorted(wanted, key=lambda message: name_of(*message)):
        name, had = name_of(context, english), old.get(english, context)
        said = given.get(name, {}).get(code) or (had and not had.fuzzy and had.string) or ""
        if not isinstance(english, str):
            forms = [said] if isinstance(said, str) else list(said)
            said = tuple((forms + forms[-1:] * old.num_plurals)[: old.num_plurals])
        if not (said and all(said)):
            lacking.append(name)
        comments = [catalogues.FOR_SCRIPTS] if wanted[context, english] else []
        new.add(english, said, context=context, auto_comments=comments).flags.clear()
    body = BytesIO()
    pofile.write_po(body, new, width=0, omit_header=True)
    header = _HEADER.format(to_locale(code), old.plural_forms)
    return f"{header}{body.getvalue().decode().rstrip()}\n", lacking


def main(translations=None):
    os.environ.setdefault("DJANGO_SETTINGS_MODULE", "casino.settings")
    given = json.loads(Path(translations).read_bytes()) if translations else {}
    wanted, to_do = in_source(), {}
    for code, _ in settings.LANGUAGES[1:]:
        text, lacking = updated(code, wanted, given)
        path_of(code).parent.mkdir(parents=True, exist_ok=True)
        path_of(code).write_text(text, "utf-8")
        catalogues.compile_one(path_of(code))
        for name in lacking:
            to_do.setdefault(name, {})[code] = ""
    lines = [json.dumps({name: to_do[name]}, ensure_ascii=False)[1:-1] for name in to_do]
    print("{\n" + ",\n".join(lines) + "\n}" if lines else "Every message is translated.")


if __name__ == "__main__":
    main(*sys.argv[1:])
