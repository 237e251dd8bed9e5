"""Runs the examples of the README and of docs/.

A `python` block runs in its page's namespace, as a doctest if it starts with a prompt. In a
`console` block each `$` line runs in bash, and the lines after it must appear in its output,
with `...` for anything. Each page gets an empty folder.
"""

import doctest
import os
import re
import subprocess
import sys
from pathlib import Path

import pytest

ROOT = Path(__file__).parent.parent
PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]
BLOCK = re.compile(r"^```(python|console)\n(.*?)^```", re.MULTILINE | re.DOTALL)
COMMAND = re.compile(
    r"^\$ ([^\n]*<<'?EOF'?\n.*?^EOF|(?:[^\n]*\\\n)*[^\n]*)\n((?:(?!\$ )[^\n]*\n)*)",
    re.MULTILINE | re.DOTALL,
)
every_page = pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)


def run_python(code, namespace, name):
    if not code.startswith(">>>"):
        exec(compile(code, name, "exec"), namespace)
        return
    example = doctest.DocTestParser().get_doctest(code, namespace, name, name, 0)
    runner = doctest.DocTestRunner(optionflags=doctest.ELLIPSIS | doctest.NORMALIZE_WHITESPACE)
    assert not runner.run(example, clear_globs=False).failed
    namespace.update(example.globs)


def run_console(script):
    environment = {name: value for name, value in os.environ.items() if "STREAMNB_" not in name}
    environment["PATH"] = f"{Path(sys.executable).parent}{os.pathsep}{os.environ['PATH']}"
    commands = COMMAND.findall(script)
    assert commands
    for command, expected in commands:
        done = subprocess.run(
            ["bash", "-c", command], env=environment, capture_output=True, text=True, check=False
        )
        output = " ".join((done.stderr + done.stdout).split())
        assert done.returncode == 0, f"{command}\n{output}"
        for line in expected.splitlines():
            pattern = ".*".join(map(re.escape, " ".join(line.split()).split("...")))
            assert re.search(pattern, output), f"{command}\nlacks: {line}\nin: {output}"


@every_page
def test_the_examples_run(page, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    namespace = {"__name__": "__main__"}
    for language, code in BLOCK.findall(page.read_text()):
        if language == "python":
            run_python(code, namespace, page.name)
        else:
            run_console(code)


@every_page
def test_the_links_lead_somewhere(page):
    for name, anchor in re.findall(r"\]\((?!https?:)([^)#]*)#?([^)]*)", page.read_text()):
        target = page.parent / name if name else page
        assert target.exists(), name
        if anchor:
            titles = re.findall(r"^#+ (.*)", target.read_text().lower(), re.MULTILINE)
            assert anchor in [re.sub(r"[^\w -]", "", each).replace(" ", "-") for each in titles]


def test_a_wrong_example_fails():
    with pytest.raises(AssertionError, match="lacks: two"):
        run_console("$ echo one\ntwo\n")
