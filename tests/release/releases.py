"""The kept houses, each named by the commit that made it."""

import json
import lzma
from dataclasses import dataclass

from .make import KEPT


@dataclass(frozen=True)
class Release:
    commit: str

    def __str__(self):
        return self.commit

    def read(self, name):
        """The bytes of a kept file, which may be stored compressed."""
        path = KEPT / self.commit / name
        if path.exists():
            return path.read_bytes()
        return lzma.decompress(path.with_name(f"{path.name}.xz").read_bytes())

    def json(self, name):
        return json.loads(self.read(name))

    def json_lines(self, name):
        return [json.loads(line) for line in self.read(name).splitlines()]

    def copy(self, name, folder):
        """Write a kept file or pack into the folder as the release wrote it, and give its path."""
        source, target = KEPT / self.commit / name, folder / name
        if source.is_dir():
            target.mkdir()
            for path in source.iterdir():
                self.copy(f"{name}/{path.name.removesuffix('.xz')}", folder)
        else:
            target.write_bytes(self.read(name))
        return target

    @property
    def packs(self):
        return sorted(path.name for path in (KEPT / self.commit).glob("*-pack"))

    @property
    def facts(self):
        """The house's last moment, and the passwords, tokens and secrets that it gave out."""
        return self.json("house.json")


FIRST, SECOND = RELEASES = Release("4f2ef09"), Release("55baf1a")
