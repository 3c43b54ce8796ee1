"""What selecting by models gains at k = 4, beside the default and the frequency split.

    python benchmarks/models_selection.py [--seeds N] [LOG...]

The log `generated` is the small one of `everything.py`.
"""

import argparse

import cotrace
from cotrace._utils.text import table
from everything import SEED, SHAPES
from harness import QUALITY_SET, public_log
from made_logs import made

LOGS = (*QUALITY_SET, "bpic13_incidents", "road_traffic", "etm", "reviewing", "generated")
OF_THE_SEARCH = ["f_score_sd", "worst_f_score", "silhouette", "seconds"]

if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("logs", nargs="*", default=LOGS)
    parser.add_argument("--seeds", type=int, default=1)
    args = parser.parse_args()
    logs = {
        name: made(SHAPES["small"], SEED) if name == "generated" else public_log(name)
        for name in args.logs
    }
    runs = cotrace.compare(
        logs, k=4, methods=["behaviour", "models"], seeds=args.seeds, summary=True
    )
    wide = runs.pivot_table("f_score", "log", "method", sort=False)
    wide = wide.join(runs[runs.method == "models"].set_index("log")[OF_THE_SEARCH])
    print(table(["log", *wide.columns], wide.itertuples()))
