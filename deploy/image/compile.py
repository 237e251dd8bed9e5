"""Fills Numba's cache by putting every model through what a worker does to it."""

import tempfile

import streamnb
from streamnb.consumers.pipeline.teaching import teach
from streamnb.consumers.pipeline.warming import warm_up
from streamnb.consumers.records import Example

for name in streamnb.MODELS:
    warm_up(getattr(streamnb, name)())

# Forgetting, growth, eviction and checkpoints have kernels of their own.
for half_life in (None, 100):
    model = streamnb.Classifier(memory="1MB", half_life=half_life)
    examples = [Example(n, f"a{n} b{n} c{n}", None, str(n % 3)) for n in range(50_000)]
    teach(model, examples, watch=True)
    with tempfile.TemporaryDirectory() as folder:
        model.save(f"{folder}/model.snb")
        warm_up(streamnb.load(f"{folder}/model.snb"))
