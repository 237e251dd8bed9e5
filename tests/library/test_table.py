import math
import random

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from numba import njit

import streamnb
from streamnb.features.extraction import Features
from streamnb.jit import lanes
from streamnb.jit.lanes import LANES
from streamnb.statistics import counts, maths
from streamnb.statistics.layout import SALT
from streamnb.statistics.table import Table

from . import twins
from .samples import TEXT_MODELS, nonsense, texts, trained

changes = st.tuples(st.integers(1, 60), st.integers(0, 7), st.sampled_from([1.0, 2.0, -1.0, -9.0]))


def one(key):
    return Features(np.array([key], np.uint64), np.ones(1), np.array([0, 1]))


def content(table, keys):
    keys = np.array(keys, np.uint64)
    return np.column_stack([counts.counts_of(table.rows, keys, label) for label in range(8)])


def filled(changes):
    table, totals, twin = Table(10**6), np.zeros((3, 8)), np.zeros((61, 8))
    table.grow(1000 + 20 * len(changes))
    for key, label, amount in changes:
        if amount > 0:
            counts.add_messages(
                table.rows, totals, one(key), *map(np.array, ([label], [amount])), 0
            )
        else:
            counts.subtract_message(table.rows, one(key), label, -amount)
        twin[key, label] = max(twin[key, label] + amount, 0)
    return table, twin[1:]


@given(st.lists(changes, max_size=300))
def test_the_table_matches_a_dense_array(changes):
    table, twin = filled(changes)
    assert content(table, range(1, 61)).tolist() == twin.tolist()


@settings(max_examples=50)
@given(st.lists(changes, min_size=50, max_size=300), st.integers(10, 150))
def test_eviction_takes_the_lowest_counts_and_leaves_the_rest_whole(changes, keep):
    table, twin = filled(changes)
    table.evict(table.limit - keep)
    after = content(table, range(1, 61))
    kept = after.any(axis=1)
    assert table.used <= keep
    assert after[kept].tolist() == twin[kept].tolist()
    # Counts within an eighth of each other rank as equal.
    assert twin[~kept].sum(axis=1).max(initial=0) <= 1.125 * twin[kept].sum(axis=1).min(initial=1e9)


@given(st.sets(st.tuples(st.integers(0, 40), st.integers(1, 4)), max_size=120))
def test_the_index_tells_apart_keys_that_share_a_bucket_or_a_tag(halves):
    table, totals = Table(10**6), np.zeros((3, 8))
    table.rows.state[SALT] = 1  # The upper half of a key is then its tag, and picks bucket 0.
    table.grow(1000)
    keys = [upper << 32 | lower for upper, lower in halves]
    for weight, key in enumerate(keys, 1):
        counts.add_messages(
            table.rows, totals, one(key), np.array([0]), np.array([weight + 0.0]), 0
        )
    absent = [key + 4 for key in keys]
    expected = [*range(1, len(keys) + 1), *[0] * len(keys)]
    assert content(table, keys + absent)[:, 0].tolist() == expected
    assert table.features == len(keys)


@njit
def lane_arithmetic(left, right):
    out = np.zeros(4 * LANES, np.float32)
    a, b = lanes.load(left, 0), lanes.load(right, 0)
    lanes.store(out, 0, lanes.larger(2 * a - b, 1 + b * a))
    lanes.store(out, LANES, lanes.octaves(a)[0])
    for _ in range(3):
        lanes.add_to(out, 2 * LANES, a)
    return out, lanes.take_sum(out, 2 * LANES)


sixteen = st.lists(st.floats(1, 2**40, width=32), min_size=LANES, max_size=LANES)


@given(sixteen, sixteen)
def test_lanes_match_numpy(left, right):
    a, b = np.array([left, right], np.float32)
    out, total = lane_arithmetic(a, b)
    half, exponent = np.frexp(a)
    assert out[:LANES].tolist() == np.maximum(2 * a - b, 1 + b * a).tolist()
    assert out[LANES : 2 * LANES] == pytest.approx(exponent - 2 + 2 * half, rel=1e-6)
    assert total == pytest.approx(3 * math.fsum(left), rel=1e-14)
    assert not out[2 * LANES :].any()


@njit
def quick_log(value):
    return maths.quick_log(value)


@given(st.floats(1e-300, 1e300))
def test_the_quick_logarithm(value):
    assert quick_log(value) == pytest.approx(math.log(value), abs=1e-12)
    if value >= 1:
        assert twins.rough_log(value) == pytest.approx(math.log(value), abs=0.006)


@pytest.mark.parametrize("name", ["Classifier", *TEXT_MODELS])
def test_a_flood_of_features_stays_under_the_ceiling_and_spares_frequent_ones(name, tmp_path):
    rng, (messages, labels) = random.Random(0), texts(12_000)
    noisy = [f"{message} {nonsense(rng, 40)}" for message in messages]
    model = trained(name, noisy, labels, memory="1MB")
    assert model.evicted > 400_000
    assert sum(array.nbytes for array in model._table.rows) < 1.001e6
    assert np.mean(model.predict_many(messages) == labels) > 0.9
    resumed = trained(name, noisy[:7001], labels[:7001], memory="1MB")
    resumed.save(tmp_path / "model")
    assert (tmp_path / "model").stat().st_size < 1e6
    resumed = streamnb.load(tmp_path / "model")
    resumed.learn_many(noisy[7001:], labels[7001:])
    assert resumed.digest() == model.digest()


def test_one_huge_message_cannot_wipe_a_small_model():
    messages, labels = texts(2000)
    model = trained("Classifier", messages, labels, memory="1MB")
    model.learn_one(nonsense(random.Random(0), 200_000), "c0")
    assert np.mean(model.predict_many(messages) == labels) > 0.9
