import time

import pytest
from hypothesis import given
from hypothesis import strategies as st

from streamnb.consumers.kafka.positions import Time, format_offsets, parse_position
from streamnb.errors import SettingsError


@given(st.dictionaries(st.integers(0, 10**6), st.integers(0, 2**63 - 1), min_size=1))
def test_offsets_survive_being_written_down(offsets):
    assert parse_position(format_offsets(offsets)) == offsets


@pytest.mark.parametrize("text", ["1970-01-02", "1970-01-02T00:00Z", "1970-01-02T08:00+08:00"])
def test_a_time_is_utc_unless_it_says_otherwise(text):
    assert parse_position(text) == Time(86_400_000)


def test_an_age_counts_back_from_now(monkeypatch):
    monkeypatch.setattr(time, "time", lambda: 10_000)
    assert parse_position("1.5h") == Time(4_600_000)
    assert parse_position("99w") == Time(0)


@pytest.mark.parametrize("text", ["", "120", "20260301", "0:-1", "0:1,", "yesterday", "2y"])
def test_anything_else_is_refused(text):
    with pytest.raises(SettingsError, match="not a position"):
        parse_position(text)
