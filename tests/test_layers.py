"""The learning library knows nothing of what moves its records."""

import ast
from pathlib import Path

import pytest

LIBRARY = Path(__file__).parents[1] / "streamnb"
FORBIDDEN = {
    *("consumers", "streamnb.consumers", "deploy", "benchmarks"),
    *("kafka", "confluent_kafka", "aiokafka"),
    *("argparse", "click", "typer"),
    *("http", "socket", "socketserver", "wsgiref", "urllib.request", "requests", "httpx"),
    *("aiohttp", "fastapi", "flask", "starlette", "uvicorn", "waitress", "prometheus_client"),
}


def imported_names(source, package):
    """Each absolute name that a module imports, inside functions and by `import_module` too."""
    for node in ast.walk(ast.parse(source)):
        match node:
            case ast.Import():
                yield from (alias.name for alias in node.names)
            case ast.ImportFrom():
                parents = package[: len(package) + 1 - node.level] if node.level else ()
                module = [*parents, *filter(None, [node.module])]
                yield from (".".join([*module, alias.name]) for alias in node.names)
            case ast.Call(args=[ast.Constant(value=str(name)), *_]):
                if ast.unparse(node.func).endswith(("import_module", "__import__")):
                    yield name


def forbidden_imports(library):
    return [
        f"{path.relative_to(library).as_posix()} imports {name}"
        for path in sorted(library.rglob("*.py"))
        for name in imported_names(path.read_bytes(), path.parent.relative_to(library.parent).parts)
        if any(f"{name}.".startswith(f"{banned}.") for banned in FORBIDDEN)
    ]


def test_the_library_imports_no_consumer_kafka_cli_or_http_code():
    assert (LIBRARY / "__init__.py").is_file()
    assert forbidden_imports(LIBRARY) == []


@pytest.mark.parametrize(
    ("source", "name"),
    [
        ("import kafka", "kafka"),
        ("def late():\n    from confluent_kafka import Consumer", "confluent_kafka.Consumer"),
        ("import consumers.records as records", "consumers.records"),
        ("from streamnb import consumers", "streamnb.consumers"),
        ("from .. import consumers", "streamnb.consumers"),
        ("from ..consumers.cli import main", "streamnb.consumers.cli.main"),
        ("import os, click", "click"),
        ("importlib.import_module('http.server')", "http.server"),
    ],
)
def test_the_check_finds_a_forbidden_import(tmp_path, source, name):
    models = tmp_path / "streamnb" / "models"
    models.mkdir(parents=True)
    (models / "bad.py").write_text(source)
    (models / "good.py").write_text("import numpy, clickhouse\nfrom . import http")
    assert forbidden_imports(models.parent) == [f"models/bad.py imports {name}"]
