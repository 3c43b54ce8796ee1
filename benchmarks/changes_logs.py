"""Seeded logs with known changes: versions of one random process tree that follow one another."""

import random
from collections import Counter
from dataclasses import dataclass
from itertools import count, pairwise

import numpy as np
import pandas as pd

from process_trees import changed, play, random_tree, with_noise

HOUR = 3600


@dataclass(frozen=True, kw_only=True)
class Story:
    """A log's `versions` in order, each for so many cases.

    A change takes `passage` cases, in which the new version's chance rises steadily or, if they run
    `side_by_side`, is a half. If `slower` is given, the versions differ only in one step taking so
    many times as long. The `end` is "whole", or the export cuts the last cases "short", or keeps
    only the "finished" ones.
    """

    versions: tuple[int, ...]
    cases: tuple[int, ...]
    passage: int = 0
    side_by_side: bool = False
    slower: float = 0
    end: str = "whole"

    @property
    def changes(self) -> list[int]:
        """The number of cases before the middle of each change."""
        return np.cumsum(self.cases)[:-1].tolist()


STORIES = {
    "steady": Story(versions=(0,), cases=(2000,)),
    "steady, 100 cases": Story(versions=(0,), cases=(100,)),
    "steady, cut short": Story(versions=(0,), cases=(2000,), end="short"),
    "steady, finished only": Story(versions=(0,), cases=(2000,), end="finished"),
    "sudden": Story(versions=(0, 1, 2), cases=(700, 500, 800)),
    "sudden, 500 cases": Story(versions=(0, 1), cases=(250, 250)),
    "sudden, 100 cases": Story(versions=(0, 1), cases=(50, 50)),
    "sudden, cut short": Story(versions=(0, 1), cases=(1500, 500), end="short"),
    "gradual": Story(versions=(0, 1), cases=(1000, 1000), passage=800),
    "side by side": Story(versions=(0, 1), cases=(1000, 1000), passage=200, side_by_side=True),
    "returning": Story(versions=(0, 1) * 4, cases=(250,) * 8),
    "short version": Story(versions=(0, 1, 0), cases=(1200, 60, 740)),
    "short version, kept": Story(versions=(0, 1, 2), cases=(1200, 100, 700)),
    "slower step": Story(versions=(0, 1), cases=(1200, 800), slower=2),
}


def visibly_changed(tree, names, rng):
    """The tree with one change that moves some step's share of the cases by 20 points or more."""

    def steps(version):
        return Counter(s for _ in range(200) for s in {*pairwise(["", *play(version, rng), ""])})

    before = steps(tree)
    while True:
        after = steps(new := changed(tree, names, rng))
        if max(abs(before[step] - after[step]) for step in before | after) >= 40:
            return new


def told(story: Story, seed: int) -> pd.DataFrame:
    """A row for each event. A case starts every hour, and up to a fifth have a stray event."""
    rng = random.Random(seed)
    names = (f"task {number}" for number in count(1))
    trees = [random_tree(rng.randint(10, 35), names, rng)]
    for _ in range(max(story.versions)):
        trees.append(trees[0] if story.slower else visibly_changed(trees[-1], names, rng))
    common = Counter(name for _ in range(50) for name in play(trees[0], rng)[1:])
    [(slowed, _)], noise, rows = common.most_common(1), rng.choice([0, 0.05, 0.2]), []
    for case in range(sum(story.cases)):
        blur = rng.choice([-0.5, 0.5]) if story.side_by_side else rng.uniform(-0.5, 0.5)
        place = sum(case + blur * story.passage >= change for change in story.changes)
        trace = play(trees[story.versions[place]], rng) or ["task 0"]
        time = case * HOUR
        for step, name in enumerate(with_noise(trace, rng) if rng.random() < noise else trace):
            factor = story.slower if story.slower and place and name == slowed else 1
            time += step and factor * rng.lognormvariate(2, 0.8) * HOUR
            rows.append((f"case {case}", name, time))
    events = pd.DataFrame(rows, columns=["case", "activity", "timestamp"])
    last = events["timestamp"]
    if story.end == "finished":
        last = last.groupby(events["case"]).transform("max")
    if story.end != "whole":
        events = events[last <= sum(story.cases) * HOUR]
    return events.assign(timestamp=pd.to_datetime(events["timestamp"] + 1.7e9, unit="s", utc=True))
