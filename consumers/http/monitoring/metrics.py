"""Every metric, with its meaning. Most are read when scraped, and cost nothing in between."""

from collections.abc import Iterator, Mapping
from importlib.metadata import version
from typing import Any

import prometheus_client as prometheus
from prometheus_client.core import CounterMetricFamily, GaugeMetricFamily, Metric

from ...worker.dead_letters import KINDS
from ...worker.learning.quality import OUTCOME_COUNTS, RECENT_LABELS
from ..service import Service
from .tally import Tally

CONTENT_TYPE = "text/plain; version=0.0.4; charset=utf-8"

_SECONDS = (0.0005, 0.001, 0.0025, 0.005, 0.01, 0.025, 0.05, 0.1, 0.25, 0.5, 1, 2.5, 10)
_TIMED_PATHS = ("/predict", "/labels")


def _family(name: str, meaning: str, values: Any, *labels: str) -> Metric:
    """`values` is a number, or maps the values of `labels` to numbers. None is unknown."""
    kind = CounterMetricFamily if name.endswith("_total") else GaugeMetricFamily
    family = kind(f"streamnb_{name}", meaning, labels=labels)
    for key, value in (values if isinstance(values, Mapping) else {(): values}).items():
        if value is not None:
            family.add_metric([key] if isinstance(key, str) else key, value)
    return family


class Metrics:
    def __init__(self, service: Service, tally: Tally) -> None:
        self._service, self._tally, self._release = service, tally, version("streamnb")
        prometheus.disable_created_metrics()  # type: ignore[no-untyped-call]
        self._registry = registry = prometheus.CollectorRegistry()
        prometheus.ProcessCollector(registry=registry)
        registry.register(self)
        self.batch_seconds = prometheus.Histogram(
            "streamnb_batch_duration_seconds",
            "From reading a batch of messages to queueing its last prediction.",
            buckets=_SECONDS,
            registry=registry,
        )
        self._request_seconds = prometheus.Histogram(
            "streamnb_http_request_duration_seconds",
            "From a request's headers to its answer.",
            ["path"],
            buckets=_SECONDS,
            registry=registry,
        )
        self._requests = prometheus.Counter(
            "streamnb_http_requests_total",
            "Requests answered.",
            ["path", "code"],
            registry=registry,
        )

    def note_request(self, path: str, status: int, seconds: float) -> None:
        self._requests.labels(path, status).inc()
        if path in _TIMED_PATHS:
            self._request_seconds.labels(path).observe(seconds)

    def render(self) -> bytes:
        return prometheus.generate_latest(self._registry)

    def collect(self) -> Iterator[Metric]:
        """Takes none of the model's locks, so that a stuck worker can still be scraped."""
        service, counts = self._service, self._service.counts
        lineage = service.live.version.partition("@")[0] if "@" in service.live.version else ""
        about = {(self._release, lineage): 1}
        yield _family("info", "The release and the model's lineage.", about, "version", "lineage")
        yield _family("other_lineages", "Others in the worker's group.", counts.other_lineages)
        yield _family("healthy", "0 while the loop is stuck.", not service.is_stuck)
        yield _family("ready", "1 once caught up on labels.", service.is_ready())
        yield _family("labels_total", "Labels read and accepted.", counts.labels)
        yield _family(
            "predictions_total",
            "Predictions made.",
            self._tally.counts(),
            *("source", "status", "class"),
        )
        outcomes = {outcome: getattr(counts, outcome) for outcome in OUTCOME_COUNTS.values()}
        yield _family("label_outcomes_total", "Labels that were not new.", outcomes, "outcome")
        recent = f"over the last {RECENT_LABELS:,} new labels, each predicted before it was learned"
        yield _family("error_ratio", f"Error {recent}.", counts.recent_error)
        yield _family("log_loss", f"Log loss {recent}.", counts.recent_log_loss)
        yield _family("drift_alarms_total", "Times that the error rose.", counts.drift_alarms)
        yield _family("feedback_total", "Feedback joined to its message.", counts.feedback)
        yield _family("reviews_total", "Messages sent for review.", counts.reviews)
        yield _family("skipped_total", "Tombstones and unmapped labels.", counts.skipped)
        letters = {kind: counts.dead_letter_kinds[kind] for kind in KINDS}
        yield _family("dead_letters_total", "Records that could not be used.", letters, "reason")
        yield _family(
            "lag_records",
            "Labels not learned by this worker, or messages not committed by its group.",
            service.lag,
            *("role", "topic"),
        )
        saved = service.checkpoint_time
        yield _family("checkpoint_timestamp_seconds", "When the model was last saved.", saved)
        if (model := service.live.model) is not None:
            ceiling = model.settings["memory"]
            yield _family("model_ready", "1 once two classes have five labels each.", model.ready)
            yield _family("model_classes", "Classes that hold labels.", model.class_count)
            yield _family("model_features", "Features held.", model.feature_count)
            yield _family("model_memory_bytes", "The model's size.", model.memory_used)
            yield _family("model_memory_limit_bytes", "The ceiling set by --memory.", ceiling)
            yield _family("evicted_features_total", "Features dropped for room.", model.evicted)
