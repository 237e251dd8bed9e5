"""What several workers of one group do together."""

from streamnb.consumers.records import Fields
from streamnb.consumers.worker import watch

from ..support import unique
from .rig import examples


def test_one_worker_reports_a_bad_label_and_lag_shows_on_both_topics(rig):
    rig.broker.grow(rig.unlabeled, 2)
    rig.label(examples(10))
    rig.broker.write(rig.labeled, [b"before the start"])
    group = unique("group")

    def running(name):
        return rig.running(group=group, state=rig.folder / name)

    with running("a") as (first, until), running("b") as (second, _):
        until(
            lambda: (
                [len(m.assignment.topic_partitions) for m in rig.broker.members(group)] == [1, 1]
            )
        )
        until(lambda: rig.broker.committed(group).get((rig.labeled, 0)) == 11)
        reported = len(rig.dead_letters())
        rig.broker.write(rig.labeled, [b"while both run"])
        rig.label(examples(1, 10))
        rig.ask(examples(3), partition=1)
        until(lambda: first.counts.labels == second.counts.labels == 11)
        wanted = {(rig.labeled, 0): 13, (rig.unlabeled, 1): 3}
        until(lambda: rig.broker.committed(group).items() >= wanted.items())
    assert rig.catch_up("--group", group) == 0  # A new worker meets both again.
    assert reported >= 1  # More only if the rebalance refused a commit.
    assert [each["payload"] for each in rig.dead_letters()[reported:]] == ["while both run"]


def test_different_lineages_in_one_group_are_reported_by_both(rig, monkeypatch, caplog):
    monkeypatch.setattr(watch, "WATCH_SECONDS", 0.1)
    odd = {"state": rig.folder / "odd", "labeled_fields": Fields(text=("body",))}
    rig.broker.grow(rig.unlabeled, 2)

    def both_have_noticed():
        for partition in range(2):
            rig.ask(examples(1), partition=partition)
        return len({each.args[0] for each in caplog.records if "verdicts differ" in each.msg}) == 2

    with rig.running() as (first, until):
        with rig.running(**odd, exactly_once=True):
            until(both_have_noticed)
        until(lambda: not first.counts.other_lineages)
