"""A state folder: the last few checkpoints, and a lock that allows one writer."""

import logging
import os
from pathlib import Path
from typing import TYPE_CHECKING, Any, Self

from streamnb.errors import DamagedFileError, ModelFileError
from streamnb.storage.checkpoint import Checkpoint, Stream, read_file, write_file
from streamnb.storage.container import PARTIAL_SUFFIX

if TYPE_CHECKING:
    from streamnb.models.base import Model

KEPT_CHECKPOINTS = 3
JOURNAL_SUFFIX = ".labels"  # Beside a checkpoint: the labels that a server took after it.

_PATTERN = "checkpoint-" + "[0-9]" * 12 + ".snb"

log = logging.getLogger("streamnb")


def checkpoint_paths(folder: Path) -> list[Path]:
    """Newest first."""
    return sorted(folder.glob(_PATTERN), reverse=True)


def load(path: str | os.PathLike[str], **code: Any) -> "Model":
    """Open a model file, or the newest checkpoint of a state folder."""
    return read_checkpoint(path, **code).model


def read_checkpoint(path: str | os.PathLike[str], **code: Any) -> Checkpoint:
    """Read a model file or a state folder, which a running worker may be writing to."""
    path = Path(path)
    try:
        found = _newest(path, **code)[0] if path.is_dir() else read_file(path, **code)
    except FileNotFoundError:
        found = None
    except OSError as error:
        raise ModelFileError(f"cannot open {path}: {error.strerror}") from error
    if found is None:
        raise ModelFileError(f"there is no model at {path}; make one with `streamnb learn`")
    return found


def _newest(folder: Path, **code: Any) -> tuple[Checkpoint | None, list[Path]]:
    """The newest sound checkpoint, and the damaged ones after it."""
    damaged: dict[Path, DamagedFileError] = {}
    for path in checkpoint_paths(folder):
        try:
            found = read_file(path, **code)
        except DamagedFileError as error:
            damaged[path] = error
            continue
        if damaged and found.stream is None:
            raise DamagedFileError(
                f"{next(iter(damaged.values()))}, and no topic can restore what it held; "
                f"delete it to go back to {path.name}, then repeat what was learned since"
            )
        for damage in damaged.values():
            log.error("%s; falling back to %s", damage, path.name)
        return found, list(damaged)
    if damaged:
        raise DamagedFileError(
            f"{next(iter(damaged.values()))}, and no older checkpoint is sound; "
            "restore a backup, or learn again into an empty folder"
        )
    return None, []


class StateFolder:
    """Use it in a `with` block, which creates and locks the folder."""

    def __init__(self, path: str | os.PathLike[str]) -> None:
        import filelock  # Slow to import, and readers do without it.

        self.path = Path(path)
        self._lock = filelock.FileLock(self.path / "lock", blocking=False, thread_local=False)

    def __enter__(self) -> Self:
        try:
            self.path.mkdir(mode=0o700, parents=True, exist_ok=True)
            self._lock.acquire()
        except TimeoutError:
            raise ModelFileError(
                f"another process is using {self.path}; give each its own state folder"
            ) from None
        except OSError as error:
            raise ModelFileError(
                f"cannot use {self.path} as a state folder: {error.strerror}"
            ) from error
        for leftover in self.path.glob(f".checkpoint-*{PARTIAL_SUFFIX}"):
            leftover.unlink()
        return self

    def __exit__(self, *_: object) -> None:
        self._lock.release()

    def newest(self, *, with_journal: bool = False) -> Checkpoint | None:
        """The newest sound checkpoint. Damaged ones after it are reported and set aside."""
        for path in checkpoint_paths(self.path)[:1]:
            if path.with_suffix(JOURNAL_SUFFIX).exists() and not with_journal:
                raise ModelFileError(
                    f"{self.path} has labels that no checkpoint holds yet; "
                    "start and stop `streamnb serve` on it to save them"
                )
        found, damaged = _newest(self.path)
        for path in damaged:
            path.replace(path.with_suffix(".damaged"))
        return found

    def save(self, model: "Model", stream: Stream | None = None) -> Path:
        older = checkpoint_paths(self.path)
        number = int(older[0].stem.removeprefix("checkpoint-")) + 1 if older else 1
        path = self.path / f"checkpoint-{number:012}.snb"
        write_file(path, model, stream)
        for stale in older[KEPT_CHECKPOINTS - 1 :]:
            stale.unlink()
        return path
