from pathlib import Path

import click

from .options import config_option, json_option, state_option
from .output import show


@click.command()
@state_option
@json_option
@config_option
def inspect(state: Path, as_json: bool) -> None:
    """Show a model's settings, classes, memory, offsets and checkpoints."""
    from streamnb.models.sparse import SparseModel
    from streamnb.statistics.classes import class_name
    from streamnb.storage.folder import checkpoint_paths, read_checkpoint

    saved = read_checkpoint(state)
    model, stream = saved.model, saved.stream or {}
    result = {
        "model": saved.name,
        "ready": model.ready,
        "settings": model.settings,
        "classes": {class_name(label): weight for label, weight in model.class_weights.items()},
        "features": model.feature_count,
        "evicted_features": model.evicted,
        "memory_used": model.memory_used,
        "memory_ceiling": model.settings["memory"],
        "at_the_ceiling": "evicts" if isinstance(model, SparseModel) else "stops",
        "ledger_horizon": model.ledger_horizon,
        "position": stream.get("position"),
        # Only a single labeled partition gives the labels one order.
        "reproducible": "," not in stream["position"] if stream else None,
        "digest": model.digest(),
        "checkpoints": {path.name: path.stat().st_size for path in checkpoint_paths(state)},
    }
    show(result, as_json)
