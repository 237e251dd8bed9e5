import logging

import pytest

from .support import Result


@pytest.fixture
def read(tmp_path, monkeypatch, caplog):
    """Saves the content under a name, and reads it."""
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr(logging.getLogger("streamnb"), "handlers", [])
    caplog.set_level(logging.INFO, "streamnb")

    def save_and_read(content, name="data", **options):
        (tmp_path / name).write_bytes(content.encode() if isinstance(content, str) else content)
        return Result(name, **options)

    return save_and_read
