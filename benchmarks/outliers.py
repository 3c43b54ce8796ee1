"""The average precision with which `cotrace.outliers` finds altered cases in public logs.

In 2% of the cases, one or two steps are skipped, moved, repeated or inserted. Each figure is the
mean over four seeds. The rivals rank by a case's least likely step, and by its variant's rarity.
"""

import sys
from dataclasses import replace

import numpy as np

import cotrace
from cotrace._utils.arrays import offsets_of
from cotrace._utils.text import table
from cotrace.explain.outliers import Outliers
from cotrace.log.columns import Column
from cotrace.log.sampling import sample
from harness import public_log

TUNED_ON = (
    *("sepsis", "helpdesk", "receipt", "bpic12", "bpic13_incidents", "road_traffic"),
    *("bpic20_prepaid", "bpic13_closed", "bpic13_open", "bpic15_1", "bpic11_hospital", "repair"),
    "awkward/pm4py_interval.csv.gz",
)
OTHERS = (
    *("teleclaims", "reviewing", "labelled_500.csv.gz", "awkward/disco_purchasing.csv.gz"),
    *("groups/bpic20_documents.parquet", "groups/teams_wabo.parquet"),
    *("groups/pdc_variants.parquet", "groups/loan_variants.parquet"),
)
SHARE = 0.02
MOST_CASES = 20_000


def changed(trace: list[int], activities: int, rng: np.random.Generator) -> list[int]:
    """A trace with one or two steps skipped, moved, repeated or inserted."""
    length = min(rng.integers(1, 3), len(trace) - 1)
    start = rng.integers(len(trace) - length + 1)
    part, rest = trace[start : start + length], trace[:start] + trace[start + length :]
    kind = rng.choice(["skip", "move", "repeat", "insert"])
    if kind == "skip":
        return rest
    if kind == "repeat":
        return trace[:start] + part + trace[start:]
    if kind == "insert":
        part, rest = rng.integers(activities, size=length).tolist(), trace
    place = rng.integers(len(rest) + 1)
    return rest[:place] + part + rest[place:]


def altered(log: cotrace.Log, seed: int) -> tuple[cotrace.Log, np.ndarray]:
    """The log with some cases changed, and which. Each case keeps its first and last time."""
    rng = np.random.default_rng(seed)
    traces = [log.traces[case].tolist() for case in range(len(log))]
    truth = np.zeros(len(log), bool)
    for case in rng.permutation(len(log)):
        if truth.sum() >= SHARE * len(log):
            break
        trace = changed(traces[case], len(log.activity.names), rng)
        truth[case], traces[case] = trace != traces[case], trace
    lengths = np.array([len(trace) for trace in traces])
    rows = [
        np.linspace(start, stop - 1, length).round().astype(int)
        for start, stop, length in zip(log.offsets, log.offsets[1:], lengths, strict=False)
    ]
    activity = Column.coded(np.concatenate(traces), log.activity.names)
    attributes = {log.roles.activity[0]: activity}
    fields = {"resource": None, "start_times": None, "event_attributes": attributes, "parent": None}
    times = log.times[np.concatenate(rows)]
    log = replace(log, offsets=offsets_of(lengths), activity=activity, times=times, **fields)
    return log, truth


def least_likely_step(log: cotrace.Log) -> np.ndarray:
    """-log P of each case's least likely step, by the counts of the other cases."""
    steps = log.traces.steps

    def elsewhere(codes: np.ndarray) -> np.ndarray:
        _, in_case = np.unique(np.int64(len(log)) * codes + steps.owners, return_inverse=True)
        return np.bincount(codes)[codes] - np.bincount(in_case)[in_case]

    leaving = elsewhere(steps.sources) + 0.1 * (steps.boundary + 1)
    chances = (elsewhere(steps.pairs.index) + 0.1) / leaving
    return np.maximum.reduceat(-np.log(chances), steps.offsets[:-1])


def variant_rarity(log: cotrace.Log) -> np.ndarray:
    """Less the number of cases with each case's trace."""
    return -log.traces.variants.counts[log.traces.variants.index]


def average_precision(scores: np.ndarray, truth: np.ndarray) -> float:
    """The mean, over the altered cases, of the precision among all that score as high."""
    levels = np.sort(scores[truth])
    found = len(levels) - np.searchsorted(levels, levels)
    ranked = len(scores) - np.searchsorted(np.sort(scores), levels)
    return float((found / ranked).mean())


def measure(log: cotrace.Log) -> list[float]:
    """The mean average precision of cotrace and of the two rivals."""
    rankings = (lambda log: Outliers(log).scores, least_likely_step, variant_rarity)
    tries = [altered(log, seed) for seed in range(4)]
    return [
        float(np.mean([average_precision(ranking(one), truth) for one, truth in tries]))
        for ranking in rankings
    ]


if __name__ == "__main__":
    rows = []
    for title, names in {"tuned on": TUNED_ON, "others": OTHERS}.items():
        names = [name for name in names if name in sys.argv[1:] or not sys.argv[1:]]
        logs = (cotrace.read(public_log(name)) for name in names)
        found = [measure(log.take(sample(log.ids, MOST_CASES, 0))) for log in logs]
        if found:
            means = (f"mean, {title}", np.mean(found, axis=0).tolist())
            named = [*zip(names, found, strict=True), means]
            rows += [[name, *figures, figures[0] / figures[1]] for name, figures in named]
    print(table(["log", "cotrace", "least likely step", "variant", "ratio"], rows))
