"""Compiles the translations into the wheel."""

import runpy

from hatchling.builders.hooks.plugin.interface import BuildHookInterface


class Catalogues(BuildHookInterface):
    def initialize(self, version: str, build_data: dict[str, object]) -> None:
        catalogues = runpy.run_path(f"{self.root}/casino/catalogues.py")
        for source in catalogues["sources"]():
            catalogues["compile_one"](source)
