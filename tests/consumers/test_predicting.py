import numpy as np
from hypothesis import given
from hypothesis import strategies as st
from hypothesis.extra.numpy import array_shapes, arrays

from streamnb.consumers.pipeline.predicting import LIKELIEST_CLASSES, ranked

tables = array_shapes(min_dims=2, max_dims=2, max_side=9)


@given(arrays(np.float64, tables, elements=st.sampled_from([0.0, 0.25, 0.5, 1.0])))
def test_classes_rank_as_a_stable_sort_would_put_them(probabilities):
    before = probabilities.copy()
    expected = [sorted(range(len(row)), key=lambda label: -row[label]) for row in before]
    assert ranked(probabilities).T.tolist() == [row[:LIKELIEST_CLASSES] for row in expected]
    assert (probabilities == before).all()
