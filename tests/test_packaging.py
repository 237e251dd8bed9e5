"""An editable install hides a package or data file that the wheel leaves out."""

import shutil
import subprocess
import sys
import zipfile
from pathlib import Path

import pytest

ROOT = Path(__file__).parents[1]
INSTALLED_AS = {"streamnb": "streamnb", "consumers": "streamnb/consumers"}


@pytest.fixture(scope="module")
def source(tmp_path_factory):
    """A copy of the checkout, without the leftovers of earlier builds."""
    copy = tmp_path_factory.mktemp("packaging") / "source"
    leftovers = shutil.ignore_patterns(".*", "__pycache__", "*.egg-info", "build", "dist", "jars")
    shutil.copytree(ROOT, copy, ignore=leftovers)
    return copy


@pytest.fixture(scope="module")
def wheel_files(source):
    build = "from setuptools import build_meta; build_meta.build_wheel('dist')"
    subprocess.run([sys.executable, "-c", build], cwd=source, check=True)
    [path] = source.glob("dist/*.whl")
    with zipfile.ZipFile(path) as wheel:
        return set(wheel.namelist())


def test_the_wheel_holds_every_source_and_data_file(source, wheel_files):
    expected = {
        f"{installed}/{path.relative_to(source / folder).as_posix()}"
        for folder, installed in INSTALLED_AS.items()
        for path in (source / folder).rglob("*")
        if path.is_file()
    }
    assert "streamnb/features/text/characters.npz" in expected
    assert {name for name in wheel_files if name.startswith("streamnb/")} == expected


def test_the_wheel_claims_no_name_but_streamnb(wheel_files):
    top_level = {name.partition("/")[0] for name in wheel_files}
    assert {name for name in top_level if not name.endswith(".dist-info")} == {"streamnb"}
