"""What changed between two views, as a JSON Patch (RFC 6902)."""

from typing import Any

Operation = dict[str, Any]


def patch(old: Any, new: Any, path: str = "") -> list[Operation]:
    """For two values that differ."""
    if type(old) is type(new) is dict and old.keys() == new.keys():
        return [
            step
            for key, value in new.items()
            if value != old[key]
            for step in patch(old[key], value, f"{path}/{_escaped(key)}")
        ]
    if type(old) is type(new) is list and old and new:
        return _patch_list(old, new, path)
    return [{"op": "replace", "path": path, "value": new}]


def _patch_list(old: list[Any], new: list[Any], path: str) -> list[Operation]:
    """Cards are added at the end. So is commentary, whose oldest lines go."""
    gone = old.index(new[0]) if new[0] in old else len(old)
    kept = len(old) - gone
    if gone < kept and old[gone:] == new[:kept]:
        added = [{"op": "add", "path": f"{path}/-", "value": item} for item in new[kept:]]
        return [*[{"op": "remove", "path": f"{path}/0"}] * gone, *added]
    if len(old) == len(new) and type(new[0]) is dict:
        return [
            step
            for place, item in enumerate(new)
            if item != old[place]
            for step in patch(old[place], item, f"{path}/{place}")
        ]
    return [{"op": "replace", "path": path, "value": new}]


def _escaped(key: str) -> str:
    return key.replace("~", "~0").replace("/", "~1")
