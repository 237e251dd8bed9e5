import logging
from pathlib import Path

import click

from streamnb.errors import SettingsError

from .options import config_option, state_option

log = logging.getLogger("streamnb")


@click.command()
@click.argument("models", nargs=-1, required=True, type=click.Path(exists=True, path_type=Path))
@state_option
@config_option
def merge(models: tuple[Path, ...], state: Path) -> None:
    """Add up MODELS that were trained apart with the same settings, into a new --state folder."""
    from streamnb.storage.folder import StateFolder, checkpoint_paths, read_checkpoint

    with StateFolder(state) as folder:
        if checkpoint_paths(state):
            raise SettingsError(f"{state} already holds a model; name a new --state folder")
        total = None
        sources: dict[str, Path] = {}
        for path in models:
            saved = read_checkpoint(path)
            # Every worker holds all of its topic's labels, so workers are not shards.
            source = f"topic {saved.stream.get('topic')}" if saved.stream else str(path.resolve())
            if source in sources:
                raise SettingsError(
                    f"{sources[source]} and {path} hold the same labels, which would count twice; "
                    "leave one out"
                )
            sources[source] = path
            if total is None:
                total = saved.model
                continue
            try:
                total.merge(saved.model)
            except SettingsError as error:
                raise SettingsError(f"{error}, as {models[0]} and {path} do") from error
        assert total is not None
        folder.save(total)
    log.info("Merged %d models into %s.", len(models), state)
