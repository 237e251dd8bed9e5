"""`run --check`: all that would stop a worker or lose its labels, found without starting one."""

from collections.abc import Iterator

from ..kafka.errors import RefusedError
from ..kafka.interface import Cluster, Topic
from ..kafka.positions import format_offsets
from .settings import WorkerSettings

_KEEP = "set cleanup.policy=delete, retention.ms=-1 and retention.bytes=-1"


def problems(cluster: Cluster, settings: WorkerSettings, *, takes_labels: bool) -> Iterator[str]:
    """One line for each, with the way out. `takes_labels` is for a worker that serves HTTP."""
    inputs, outputs, groups = settings.input_topics, settings.output_topics, [settings.group_id]
    outputs += [settings.labeled] if settings.feedback or takes_labels else []
    groups += [f"{settings.group_id}.feedback"] if settings.feedback else []
    for name in dict.fromkeys(inputs + outputs):
        needed = [right for right, names in [("READ", inputs), ("WRITE", outputs)] if name in names]
        may_be_made = name not in inputs or settings.create_topics
        yield from _topic_problems(cluster, settings, name, needed, may_be_made)
    for group in groups:
        if not cluster.may_join(group):
            yield f"no right to use the group {group}; grant READ on it"
    if settings.exactly_once:
        try:
            cluster.transactor("streamnb-check").close()
        except RefusedError:
            yield "no right to use transactions; grant WRITE on transactional ids streamnb-*"


def _topic_problems(
    cluster: Cluster, settings: WorkerSettings, name: str, needed: list[str], may_be_made: bool
) -> Iterator[str]:
    try:
        topic = cluster.topic(name)
    except RefusedError:
        yield f"no right to see the topic {name}; grant {' and '.join(needed)} on it"
        return
    if topic is None:
        if not may_be_made:
            yield f"there is no topic {name}; check the name, or pass --create-topics"
        elif not cluster.may_create(name):
            yield f"there is no topic {name}, and no right to make it; create it, or grant CREATE"
        return
    rights = cluster.topic_rights(name)
    for right in needed:
        if rights is not None and right not in rights:
            yield f"no right to {right.lower()} the topic {name}; grant {right} on it"
    if name == settings.labeled:
        if rights is None or "DESCRIBE_CONFIGS" in rights:
            yield from _retention_problems(cluster, topic)
        else:
            yield f"no right to see the retention of {name}; grant DESCRIBE_CONFIGS on it"
        starts = cluster.start_offsets(topic)
        has_model = settings.base or any(settings.state.glob("*.snb"))
        if any(starts.values()) and not has_model and settings.labeled_from is None:
            yield (
                f"{name} has lost its labels before {format_offsets(starts)}; "
                "start from a checkpoint with --base, or pass --labeled-from earliest"
            )


def _retention_problems(cluster: Cluster, topic: Topic) -> Iterator[str]:
    config = cluster.topic_config(topic.name)
    policy = config.get("cleanup.policy", "delete")
    unsafe = [f"cleanup.policy={policy}"] if "compact" in policy else []
    unsafe += [
        f"{name}={config[name]}"
        for name in ("retention.ms", "retention.bytes")
        if "delete" in policy and config.get(name, "-1") != "-1"
    ]
    if config.get("unclean.leader.election.enable") == "true":
        yield f"{topic.name} can lose labels; set unclean.leader.election.enable=false"
    if unsafe:
        yield f"{topic.name} will lose labels, as it has {' and '.join(unsafe)}; {_KEEP}"
