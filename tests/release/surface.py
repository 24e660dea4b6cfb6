"""Prints, as JSON, what a program can rely on in whichever Feltbook is on the path.

Given a kept surface, it looks for the Python names in that, wherever they are defined now. It is
a process of its own because importing `casino.wsgi` starts threads.
"""

import ast
import dataclasses
import inspect
import json
import os
import pkgutil
import re
import sys
from importlib import import_module
from pathlib import Path
from unittest import mock

import django
from django.conf import settings
from django.core.management import get_commands, load_command_class
from django.urls import get_resolver

APPS = ("casino", "games", "ledger")
PUBLIC = """games.models ledger.models ledger.books ledger.accounts ledger.cashier
    casino.asgi casino.wsgi casino.celery casino.cli""".split()


def public_names():
    rules = pkgutil.walk_packages(import_module("games.rules").__path__, "games.rules.")
    modules = map(import_module, [*(found.name for found in rules), *PUBLIC])
    return [
        f"{module.__name__}:{name}"
        for module in modules
        for name in getattr(module, "__all__", None) or defined_in(module)
        if not name.startswith("_")
    ]


def defined_in(module):
    for node in ast.parse(inspect.getsource(module)).body:
        if isinstance(node, ast.FunctionDef | ast.AsyncFunctionDef | ast.ClassDef):
            yield node.name
        elif isinstance(node, ast.Assign | ast.AnnAssign):
            for part in ast.walk(node):
                if isinstance(part, ast.Name) and isinstance(part.ctx, ast.Store):
                    yield from {part.id} & vars(module).keys()


def parameters(function):
    """As in `["seat", "amount=", "*", "key", "**more"]`, where `=` marks a default."""
    found = [
        one.replace(annotation=one.empty, default=one.empty if one.default is one.empty else ...)
        for one in inspect.signature(function).parameters.values()
    ]
    return re.findall(r"[\w*=]+", str(inspect.Signature(found)).replace("Ellipsis", ""))


def describe(thing):
    if isinstance(thing, classmethod | staticmethod):
        thing = thing.__func__
    if inspect.isfunction(inspect.unwrap(thing)):
        return {"parameters": parameters(thing)}
    if inspect.isclass(thing) and is_ours(thing):
        return describe_class(thing)
    return {"value": thing} if isinstance(thing, str | int) else {}


def is_ours(class_):
    return class_.__module__.partition(".")[0] in APPS


def describe_class(class_):
    ours = [base for base in reversed(class_.__mro__) if is_ours(base)]
    members = {name: {} for base in ours for name in inspect.get_annotations(base)}
    for base in ours:
        for name, member in vars(base).items():
            if not name.startswith("_"):
                # A class's own text, such as a game's summary, may be reworded.
                members[name] = {} if type(member) is str else describe(member)
    described = {"members": {name: members[name] for name in sorted(members) if name[0] != "_"}}
    made_by_us = dataclasses.is_dataclass(class_) or hasattr(class_, "_fields")
    if made_by_us or any("__init__" in vars(base) for base in ours):
        described["parameters"] = parameters(class_)
    return described


def python(names):
    found = {}
    for name in names:
        try:
            found[name] = describe(pkgutil.resolve_name(name))
        except (ImportError, AttributeError) as error:
            print(f"{name}: {error}", file=sys.stderr)
    return found


def routes(patterns, prefix="/"):
    for one in patterns:
        path = prefix + re.sub(r"<(\w+:)?\w+>", "<>", str(one.pattern))
        yield from routes(one.url_patterns, path) if hasattr(one, "url_patterns") else [path]


def command(name):
    parser = load_command_class(get_commands()[name], name).create_parser("casino", name)
    places = [action for action in parser._actions if not action.option_strings]
    return {
        "parameters": [f"argument{n}{'' if a.required else '='}" for n, a in enumerate(places, 1)],
        "choices": [choice for action in places for choice in action.choices or ()],
        "flags": {
            flag: {"takes a value": action.nargs != 0, "choices": list(action.choices or ())}
            for action in parser._actions
            for flag in action.option_strings
        },
        "required": [
            a.option_strings[0] for a in parser._actions if a.required and a not in places
        ],
    }


def main(kept=None):
    environ = type(os.environ)
    with mock.patch.object(
        environ, "__getitem__", autospec=True, side_effect=environ.__getitem__
    ) as reading:
        django.setup()
        ours = [name for name, app in get_commands().items() if app in APPS]
        commands = {name: command(name) for name in sorted([*ours, "migrate"])}
    read = {call.args[1] for call in reading.call_args_list}
    is_setting = re.compile(r"CASINO_\w+|DATABASE_URL|REDIS_URL|PORT|XDG_DATA_HOME").fullmatch

    from drf_spectacular.generators import SchemaGenerator

    from casino.celery import app

    app.loader.import_default_modules()

    names = json.loads(Path(kept).read_text())["python"] if kept else public_names()
    return {
        "openapi": SchemaGenerator().get_schema(public=True),
        "routes": sorted(set(routes(get_resolver().url_patterns))),
        "commands": commands,
        "environment": sorted(filter(is_setting, read)),
        "settings": sorted(filter(is_setting, dir(settings))),
        "tasks": {
            name: {"parameters": parameters(task.run)}
            for name, task in sorted(app.tasks.items())
            if not name.startswith("celery.")
        },
        "python": python(names),
    }


if __name__ == "__main__":
    json.dump(main(*sys.argv[1:]), sys.stdout)
