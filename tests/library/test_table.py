import math
import random

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from numba import njit

import streamnb
from streamnb.features.extraction import Features
from streamnb.statistics import counts, maths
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
