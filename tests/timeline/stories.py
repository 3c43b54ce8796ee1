"""Logs whose changes are known."""

import numpy as np
import polars as pl

from cotrace import runs
from cotrace._utils.progress import silent
from cotrace.clustering.options import ClusterOptions

HOUR = 3600
OLD = {"open check pay close": 3, "open check reject close": 1}
NEW = {"open audit pay close": 3, "open audit reject close": 1}
MAILING = {"open audit pay close mail": 3, "open audit reject close mail": 1}


def drawn(*versions, seed=0):
    """Traces for pairs of a version, which gives each trace's odds, and a number of cases."""
    rng, traces = np.random.default_rng(seed), []
    for odds, cases in versions:
        shares = np.array(list(odds.values())) / sum(odds.values())
        traces += rng.choice(list(odds), cases, p=shares).tolist()
    return traces


def events(traces, *, hours=lambda case, activity: 1, apart=HOUR, start="2024-01-01", seed=0):
    """Cases that start so many seconds `apart`. Each step takes about so many `hours`."""
    rng, rows = np.random.default_rng(seed), []
    for case, trace in enumerate(traces):
        seconds = case * apart
        for place, activity in enumerate(trace.split()):
            seconds += place and int(HOUR * hours(case, activity) * rng.lognormal(0, 0.5))
            rows.append((f"case {case}", activity, seconds))
    cases, activities, seconds = zip(*rows, strict=True)
    times = np.datetime64(start, "us") + np.array(seconds, "timedelta64[s]")
    return pl.DataFrame({"case": cases, "activity": activities, "timestamp": times})


def history(log):
    return runs.history(log, ClusterOptions(), silent)


def hour(number):
    """So many hours into 2024."""
    return (np.datetime64("2024-01-01", "us") + np.timedelta64(number, "h")).item()
