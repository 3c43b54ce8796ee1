"""Split an event log into groups of cases that each give a readable process model.

Start with `cotrace.cluster`. Each name is imported on first use, which keeps start-up quick.
"""

import importlib
from typing import TYPE_CHECKING

from cotrace._utils.errors import InputError
from cotrace._utils.version import __version__

__all__ = [  # noqa: RUF022 (in the order of the reference)
    "read",
    "cluster",
    "examples",
    "from_labels",
    "load",
    "evaluate",
    "compare",
    "changes",
    "outliers",
    "summarize",
    "stop_workers",
    "Log",
    "Result",
    "ClusterModel",
    "TraceClustering",
    "FeatureMatrix",
    "Explanation",
    "Profile",
    "Evaluation",
    "Score",
    "Net",
    "Summary",
    "Accuracy",
    "TraceIndex",
    "Position",
    "Match",
    "Edit",
    "Pairs",
    "Pair",
    "InputError",
    "__version__",
]

if TYPE_CHECKING:
    from cotrace.api import (
        changes,
        cluster,
        compare,
        evaluate,
        examples,
        from_labels,
        load,
        outliers,
        read,
        stop_workers,
        summarize,
    )
    from cotrace.cluster_model import ClusterModel
    from cotrace.clustering.behaviour.estimator import TraceClustering
    from cotrace.explain.explanation import Explanation
    from cotrace.explain.profile import Profile
    from cotrace.log.model import Log
    from cotrace.models.net import Net
    from cotrace.models.scores import Evaluation, Score
    from cotrace.result import Result
    from cotrace.search.index import TraceIndex
    from cotrace.search.matches import Edit, Match, Position
    from cotrace.search.pairs import Pair, Pairs
    from cotrace.summaries.accuracy import Accuracy
    from cotrace.summaries.summary import Summary
    from cotrace.views.tables import FeatureMatrix
else:  # a type checker that saw `__getattr__` would accept any misspelt name
    _MODULE_OF_TYPE = {
        "Accuracy": "cotrace.summaries.accuracy",
        "ClusterModel": "cotrace.cluster_model",
        "FeatureMatrix": "cotrace.views.tables",
        "Edit": "cotrace.search.matches",
        "Evaluation": "cotrace.models.scores",
        "Explanation": "cotrace.explain.explanation",
        "Log": "cotrace.log.model",
        "Match": "cotrace.search.matches",
        "Net": "cotrace.models.net",
        "Pair": "cotrace.search.pairs",
        "Pairs": "cotrace.search.pairs",
        "Position": "cotrace.search.matches",
        "Profile": "cotrace.explain.profile",
        "Result": "cotrace.result",
        "Score": "cotrace.models.scores",
        "Summary": "cotrace.summaries.summary",
        "TraceClustering": "cotrace.clustering.behaviour.estimator",
        "TraceIndex": "cotrace.search.index",
    }

    def __getattr__(name: str) -> object:
        if name not in __all__:
            raise AttributeError(f"module 'cotrace' has no attribute {name!r}")
        return getattr(importlib.import_module(_MODULE_OF_TYPE.get(name, "cotrace.api")), name)


def __dir__() -> list[str]:
    return __all__
