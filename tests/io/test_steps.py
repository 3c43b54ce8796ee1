from collections import Counter
from itertools import pairwise

import numpy as np
from hypothesis import given
from hypothesis import strategies as st

from cotrace.log.columns import Column
from cotrace.log.sampling import sample
from cotrace.log.sequences import Sequences


@given(st.lists(st.lists(st.integers(0, 2), max_size=6), min_size=1), st.sampled_from([3, 50]))
def test_steps_agree_with_plain_counting(traces, symbols):
    codes = np.array([code for trace in traces for code in trace], np.int32)
    offsets = np.cumsum([0, *map(len, traces)])
    sequences = Sequences(codes, offsets, [str(code) for code in range(symbols)])
    weights = np.arange(len(traces)) + 1
    for steps, ends in ((sequences.steps, [symbols]), (sequences.inner_steps, [])):
        expected = Counter()
        for trace, weight in zip(traces, weights, strict=True):
            for pair in pairwise([*ends, *trace, *ends]):
                expected[pair] += weight
        pairs = list(zip(steps.pairs.sources, steps.pairs.targets, strict=True))
        assert list(zip(pairs, steps.counts(weights), strict=True)) == sorted(expected.items())


def test_a_sample_depends_on_the_ids_and_not_on_their_order():
    ids = [f"c{number}" for number in range(100)]
    drawn = [{some[i] for i in sample(Column.of(some), 10, seed=1)} for some in (ids, ids[::-1])]
    assert drawn[0] == drawn[1]
    assert len(drawn[0]) == 10
