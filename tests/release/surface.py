"""Prints, as JSON, the API schema, routes, commands and settings of the Feltbook on the path.

It runs as a process of its own, so that it can see which environment variables the settings read.
"""

import json
import os
import re
import sys
from unittest import mock

import django
from django.core.management import get_commands, load_command_class
from django.urls import get_resolver

APPS = ("casino", "games", "ledger")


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


def main():
    # The store's other settings are read only if it has a URL. Its libraries may not be installed.
    os.environ["CASINO_EXPORTS_URL"] = "https://store.example/bucket"
    environ, read_one = type(os.environ), type(os.environ).__getitem__
    with (
        mock.patch("casino.config.services.export_storage"),
        mock.patch.object(environ, "__getitem__", autospec=True, side_effect=read_one) as reading,
    ):
        django.setup()
        ours = [name for name, app in get_commands().items() if app in APPS]
        commands = {name: command(name) for name in sorted([*ours, "migrate"])}
    read = {call.args[1] for call in reading.call_args_list}
    is_setting = re.compile(r"CASINO_\w+|DATABASE_URL|REDIS_URL|PORT|XDG_DATA_HOME").fullmatch

    from drf_spectacular.generators import SchemaGenerator

    return {
        "openapi": SchemaGenerator().get_schema(public=True),
        "routes": sorted(set(routes(get_resolver().url_patterns))),
        "commands": commands,
        "environment": sorted(filter(is_setting, read)),
    }


if __name__ == "__main__":
    json.dump(main(), sys.stdout)
