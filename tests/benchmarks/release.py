"""The current release, built from git history, to be measured beside today's code."""

import os
import subprocess
import sys
from pathlib import Path

from tests.support.servers import ROOT

COMMIT = "55baf1a956058176d70f3e7b22e43f06d798a0d1"


class Release:
    """It runs on this virtualenv, with whatever it pinned differently put first."""

    def __init__(self, folder):
        self.root, pinned = Path(folder) / "release", Path(folder) / "release-packages"
        self.paths = os.pathsep.join(map(str, (self.root, pinned)))
        if self.root.exists():
            return
        self.root.mkdir()
        tree = subprocess.check_output(["git", "archive", COMMIT], cwd=ROOT)
        subprocess.run(["tar", "-x"], input=tree, cwd=self.root, check=True)
        then, now = ((root / "requirements.txt").read_text() for root in (self.root, ROOT))
        differing = set(then.splitlines()) - set(now.splitlines())
        pip = [sys.executable, "-m", "pip", "install", "--quiet", "--no-deps", "--target", pinned]
        if differing:
            subprocess.run([*pip, *differing], check=True, capture_output=True)

    def python(self, *words, env=os.environ, **options):
        """As in `python("manage.py", "migrate", env=house.environment())`."""
        env = {**env, "PYTHONPATH": self.paths}
        command = [sys.executable, *map(str, words)]
        return subprocess.run(command, cwd=self.root, env=env, **{"check": True} | options)
