"""The examples in the docs and the docstrings run, and the links between pages hold."""

import doctest
import importlib
import os
import pkgutil
import re
import shutil
import subprocess
import sys
from pathlib import Path

import pytest
from samples import EXAMPLES

import quantal

ROOT = EXAMPLES.parent
PAGES = sorted(str(p.relative_to(ROOT)) for p in [*ROOT.glob("*.md"), *ROOT.glob("docs/**/*.md")])


def blocks(page, language):
    return re.findall(rf"^```{language}\n(.*?)^```", (ROOT / page).read_text("utf-8"), re.M | re.S)


@pytest.mark.skipif(os.name != "posix", reason="needs a POSIX shell")
@pytest.mark.parametrize("page", [p for p in PAGES if blocks(p, "(?:sh|python)")])
def test_examples_run(page, tmp_path):
    """A page's `sh` blocks run in order, then its `python` blocks as one script."""
    shutil.copytree(EXAMPLES, tmp_path / "examples")
    path = f"{Path(sys.executable).parent}{os.pathsep}{os.environ['PATH']}"
    env = os.environ | {"PATH": path, "MPLBACKEND": "agg"}
    for language, runner in (
        ("sh", ["sh", "-e"]),
        ("python", [sys.executable, "-W", "error::RuntimeWarning"]),
    ):
        command = [*runner, "-c", "\n".join(blocks(page, language))]
        done = subprocess.run(command, cwd=tmp_path, env=env, capture_output=True, text=True)
        assert done.returncode == 0, done.stderr


@pytest.mark.parametrize("page", PAGES)
def test_links_hold(page):
    for target, anchor in re.findall(
        r"\]\(([^)#:]*)#?([^):]*)\)", (ROOT / page).read_text("utf-8")
    ):
        file = (ROOT / page).parent / target if target else ROOT / page
        assert file.exists(), target
        if anchor:
            titles = re.findall(r"^#+ (.*)", file.read_text("utf-8").lower(), re.M)
            assert anchor in [re.sub(r"[^\w -]", "", t).replace(" ", "-") for t in titles]


def test_docstrings():
    names = [m.name for m in pkgutil.walk_packages(quantal.__path__, "quantal.")]
    found = [doctest.testmod(importlib.import_module(n)) for n in names if "__main__" not in n]
    assert sum(result.attempted for result in found) > 30
    assert not any(result.failed for result in found)
