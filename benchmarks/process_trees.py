"""Seeded logs with known groups: each group plays a changed copy of one random process tree."""

import random
from collections.abc import Iterator
from dataclasses import dataclass, replace
from datetime import UTC, datetime, timedelta
from itertools import count, pairwise

import pandas as pd

OPERATORS = {"sequence": 0.45, "choice": 0.25, "parallel": 0.15, "loop": 0.07, "optional": 0.08}
"""How often each operator is drawn."""


@dataclass(frozen=True)
class Node:
    """An activity, or an operator over `children`. `odds` weigh the branches of a choice."""

    label: str
    children: tuple["Node", ...] = ()
    odds: tuple[float, ...] = ()


@dataclass(frozen=True, kw_only=True)
class Recipe:
    """What a log is like. `noise` and `unfinished` are shares of the cases."""

    groups: int = 4
    cases: int = 2000
    activities: int = 20
    changes: int = 3
    unevenness: float = 0.5
    noise: float = 0.0
    unfinished: float = 0.0

    @classmethod
    def drawn(cls, seed: int) -> "Recipe":
        """A recipe from the range that the benchmark covers."""
        rng = random.Random(seed)
        return cls(
            groups=rng.randint(2, 8),
            cases=rng.choice([500, 1000, 2000, 3000]),
            activities=rng.randint(12, 45),
            changes=rng.randint(2, 5),
            unevenness=rng.choice([0, 0.4, 0.7]),
            noise=rng.choice([0, 0.1, 0.3]),
            unfinished=rng.choice([0, 0, 0.1]),
        )


def random_tree(size: int, names: Iterator[str], rng: random.Random, top: bool = True) -> Node:
    """A tree with `size` activities, each occurring once. Its root is a sequence."""
    if size == 1:
        return Node(next(names))
    label = "sequence" if top else rng.choices(list(OPERATORS), list(OPERATORS.values()))[0]
    if label == "optional":
        return Node(label, (random_tree(size, names, rng),))
    branches = 2 if label == "loop" else min(size, rng.randint(2, 5 if top else 3))
    cuts = [0, *sorted(rng.sample(range(1, size), branches - 1)), size]
    sizes = [stop - start for start, stop in pairwise(cuts)]
    children = tuple(random_tree(part, names, rng, top=False) for part in sizes)
    return Node(label, children, tuple(rng.uniform(1, 3) for _ in children))


def changed(tree: Node, names: Iterator[str], rng: random.Random) -> Node:
    """The tree with one change, at a node found by walking down at random."""
    if tree.children and rng.random() < 0.7:
        place = rng.randrange(len(tree.children))
        children = list(tree.children)
        children[place] = changed(children[place], names, rng)
        return replace(tree, children=tuple(children))
    if len(tree.children) < 2 or tree.label == "loop":
        return rng.choice(
            [
                Node("sequence", (tree, Node(next(names)))),
                Node("optional", (tree,)),
                Node("loop", (tree, Node(next(names)))),
                Node(next(names)),
            ]
        )
    children = list(tree.children)
    label = tree.label
    match rng.choice(["insert", "remove", "reorder", "operator"]):
        case "insert":
            children.insert(rng.randint(0, len(children)), Node(next(names)))
        case "remove":
            children.remove(min(rng.sample(children, 2), key=lambda child: len(repr(child))))
        case "reorder":
            children.append(children.pop(rng.randrange(len(children) - 1)))
        case "operator":
            label = "parallel" if label == "sequence" else "sequence"
    return Node(label, tuple(children), tuple(rng.uniform(1, 3) for _ in children))


def play(tree: Node, rng: random.Random) -> list[str]:
    """One trace of the tree."""
    if not tree.children:
        return [tree.label]
    if tree.label == "choice":
        return play(rng.choices(tree.children, tree.odds)[0], rng)
    if tree.label == "optional":
        return play(tree.children[0], rng) if rng.random() < 0.5 else []
    if tree.label == "loop":
        body, redo = tree.children
        trace = play(body, rng)
        while rng.random() < 0.35:
            trace += play(redo, rng) + play(body, rng)
        return trace
    parts = [play(child, rng) for child in tree.children]
    turns = [branch for branch, part in enumerate(parts) for _ in part]
    if tree.label == "parallel":
        rng.shuffle(turns)
    return [parts[branch].pop(0) for branch in turns]


def with_noise(trace: list[str], rng: random.Random) -> list[str]:
    """The trace with one event dropped, moved or recorded twice."""
    trace = list(trace)
    place = rng.randrange(len(trace))
    event = trace[place] if rng.random() < 1 / 3 else trace.pop(place)
    if rng.random() < 2 / 3 or not trace:
        trace.insert(rng.randint(0, len(trace)), event)
    return trace


def made_log(recipe: Recipe, seed: int) -> pd.DataFrame:
    """A row for each event. The column `group` is the truth; resources and times tell nothing.

    An unfinished case was still running when the log ended.
    """
    rng = random.Random(seed)
    names = (f"task {number}" for number in count(1))
    base = random_tree(recipe.activities, names, rng)
    versions = []
    for _ in range(recipe.groups):
        version = base
        for _ in range(recipe.changes):
            version = changed(version, names, rng)
        versions.append(version)
    shares = [rng.lognormvariate(0, recipe.unevenness) for _ in versions]
    end, rows = datetime(2025, 1, 1, tzinfo=UTC), []
    for case in range(recipe.cases):
        group = rng.choices(range(recipe.groups), shares)[0]
        trace = play(versions[group], rng) or ["task 0"]
        if rng.random() < recipe.noise:
            trace = with_noise(trace, rng)
        hours_left = rng.uniform(0, 8760)
        if rng.random() < recipe.unfinished:
            trace, hours_left = trace[: rng.randint(1, len(trace))], rng.uniform(0, 12)
        for step, activity in enumerate(trace):
            moment = end - timedelta(hours=hours_left + 12 * (len(trace) - 1 - step))
            rows.append((f"case {case}", activity, f"clerk {rng.randrange(9)}", moment, group))
    return pd.DataFrame(rows, columns=["case", "activity", "resource", "timestamp", "group"])


def unrelated_log(shares: list[float], cases: int, seed: int) -> pd.DataFrame:
    """Processes with activities of their own, between one common start and end, in these shares."""
    rng = random.Random(seed)
    names = (f"task {number}" for number in count(1))
    trees = [random_tree(rng.randint(6, 14), names, rng) for _ in shares]
    rows = [
        (f"case {case}", activity, group)
        for case, group in enumerate(rng.choices(range(len(shares)), shares, k=cases))
        for activity in ["open", *play(trees[group], rng), "close"]
    ]
    return pd.DataFrame(rows, columns=["case", "activity", "group"])
