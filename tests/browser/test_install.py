"""A built package, in a clean environment outside the checkout."""

import os
import re
import shutil
import subprocess
import sys
import venv
import zipfile
from pathlib import Path

import pytest
from playwright.sync_api import expect

from tests.browser.tab import FRAME

ROOT = Path(__file__).parents[2]
# The build runs in a copy, so other tests keep their bundle. They may write caches meanwhile.
BUILT = shutil.ignore_patterns(
    ".*_cache", "__pycache__", ".git", ".venv*", "node_modules", "static", "*.egg-info"
)


@pytest.fixture(scope="module")
def wheel(tmp_path_factory):
    """`build` makes the sdist first, and the wheel from that."""
    source = tmp_path_factory.mktemp("build") / "source"
    shutil.copytree(ROOT, source, ignore=BUILT)
    subprocess.run([sys.executable, "-m", "build", source], check=True)
    (found,) = (source / "dist").glob("*.whl")
    return found


def test_the_wheel_carries_the_tab_and_the_licences(wheel):
    names = {Path(name).name for name in zipfile.ZipFile(wheel).namelist()}
    assert {"index.js", "report.js", "LICENSES.txt", "LICENSE", "py.typed"} <= names


def test_the_installed_demo_opens_its_tab(wheel, browser, tmp_path):
    venv.create(tmp_path, with_pip=True)
    scripts, clean = tmp_path / "bin", {k: v for k, v in os.environ.items() if k != "PYTHONPATH"}
    subprocess.run([scripts / "pip", "install", "--quiet", wheel], env=clean, check=True)
    with subprocess.Popen(
        [scripts / "tb-epochs", "demo", "--port=0"],
        cwd=tmp_path,
        env=clean | {"TMPDIR": str(tmp_path)},
        stdout=subprocess.PIPE,
        text=True,
    ) as demo:
        try:
            url = next(m[0] for line in demo.stdout if (m := re.search(r"http\S+#epochs", line)))
            with browser.new_page() as page:
                page.goto(url)
                tab = page.frame_locator(FRAME)
                expect(tab.get_by_text("trial-11").first).to_be_visible(timeout=60_000)
                expect(tab.locator("canvas").first).to_be_visible(timeout=60_000)
        finally:
            demo.terminate()
