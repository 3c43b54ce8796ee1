"""The clustering study of Nguyen et al. (Figures 10 and 11), on public logs.

    python benchmarks/study_summarized.py [PLOT_FOLDER]

Each summary is clustered by edit distance, and each cluster is mined with the Heuristics Miner.
"""

import logging
import sys
from pathlib import Path

import pandas as pd

import cotrace
import study_plots
from cotrace.text import table
from summarized_search import paper_logs

KS = (2, 4, 6)
TOPICS = 20
RANDOM_SEEDS = 3
SHOWN = ["fitness", "precision", "arcs"]


def summaries(log):
    """The summaries by name, with the options that give them."""
    yield "original traces", {}
    yield "topics", {"topics": TOPICS}
    yield "random", {"topics": TOPICS, "topic_model": "random", "seeds": RANDOM_SEEDS}
    if log.resource is not None:
        yield "attribute (resource)", {"by": log.roles.resource}


def runs_on(name, log):
    for summary, options in summaries(log):
        runs = cotrace.compare(log, k=KS, methods="hierarchical", miner="heuristics", **options)
        yield runs[runs.method == "hierarchical"].assign(log=name, summary=summary)


if __name__ == "__main__":
    logging.getLogger("cotrace").setLevel(logging.ERROR)
    found = pd.concat([runs for name, log in paper_logs() for runs in runs_on(name, log)])
    columns = [*SHOWN, "control_flows", "smallest_share", "seconds"]
    means = found.groupby(["log", "summary"], sort=False)[columns].mean(skipna=False).reset_index()
    print(table(list(means.columns), means.itertuples(index=False)))
    for folder in sys.argv[1:]:
        study_plots.summaries(found, SHOWN, Path(folder, "study-summaries.png"))
