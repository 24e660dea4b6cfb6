"""The house as an operator installs it, with none of the packages that only the tests need."""

import fcntl
import os
import subprocess
import sys
import venv

import pytest

from .servers import ROOT


@pytest.fixture(scope="session")
def installed(tmp_path_factory):
    """A virtualenv that holds requirements.txt and the built wheel. Workers of one run share it."""
    own = tmp_path_factory.getbasetemp()
    folder = (own.parent if "PYTEST_XDIST_WORKER" in os.environ else own) / "installed"
    with folder.with_suffix(".lock").open("w") as lock:
        fcntl.flock(lock, fcntl.LOCK_EX)
        if not (folder / "bin/casino").exists():
            _install(folder)
    return folder


def _install(folder):
    def run(*words):
        subprocess.run([sys.executable, "-m", *words], check=True)

    venv.create(folder, clear=True, symlinks=True)
    run("build", "--wheel", "--no-isolation", "--outdir", folder, ROOT)
    install = ("pip", "--python", folder / "bin/python", "install", "--quiet")
    run(*install, "--no-deps", "--requirement", ROOT / "requirements.txt")
    # With no index, this fails if the wheel asks for anything that the pins leave out.
    run(*install, "--no-index", *folder.glob("*.whl"))
