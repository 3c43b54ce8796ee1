"""Every name, sentence and list of a report, recounted from its sublogs with pandas.

The claims are read from their words alone, so that wrong wording fails like a wrong figure.
"""

import re
from itertools import combinations

import numpy as np
import pandas as pd
import pytest

import cotrace
from cotrace._utils.wording import Phrase, percent, span
from cotrace.document import Table
from cotrace.explain import display

CASE, NAME, TIME = "case:concept:name", "concept:name", "time:timestamp"
LIFECYCLE = "lifecycle:transition"
UNITS = {"ms": 0.001, "s": 1, "min": 60, "h": 3600, "days": 86400}


class Recount:
    """The events of all sublogs, and for a statement in words the cases of which it is true."""

    def __init__(self, result):
        frames = [log.to_dataframe().assign(cluster=n) for n, log in enumerate(result.sublogs(), 1)]
        self.read = read = pd.concat(frames, ignore_index=True)
        self.events = events = folded(read)
        self.has_work = len(events) < len(read)
        self.resource = result.log.roles.resource
        by_case = events.groupby(CASE)
        events["before"], events["after"] = by_case[NAME].shift(), by_case[NAME].shift(-1)
        events["wait"] = by_case[TIME].diff().dt.total_seconds()
        events["again"] = events.duplicated([CASE, NAME])
        events["place"] = by_case.cumcount()
        self.cluster, self.sizes = by_case.cluster.first(), by_case.size()
        self.starts, ends = read.groupby(CASE)[TIME].min(), read.groupby(CASE)[TIME].max()
        finished = ~result.to_frame().set_index("case").unfinished.astype(bool)
        self.seconds = (ends - self.starts).dt.total_seconds().where(finished)
        self.timed = events[events[CASE].map(finished) & (events.wait >= 0)]

    def times(self, marked):
        return (
            self.read[CASE][marked.index[marked]]
            .value_counts()
            .reindex(self.cluster.index, fill_value=0)
        )

    def first(self, name):
        own = self.events[self.events[NAME] == name]
        return own.groupby(CASE).place.min().reindex(self.cluster.index)

    def column(self, key):
        return self.read[key if key in self.read else f"case:{key}"]

    def quantity(self, words, names):
        if "events" in words:
            return self.sizes
        if words.startswith("takes"):
            return self.seconds
        if words.startswith("starts"):
            return self.starts
        return pd.to_numeric(self.column(names[0])).groupby(self.read[CASE]).mean().round(9)

    def truth(self, words, names):
        """1, 0 or NaN for each case."""
        events, is_first = self.events, self.events[NAME] == (names or [None])[0]
        plain = {
            "with {}": lambda: self.times(is_first) > 0,
            "without {}": lambda: self.times(is_first) == 0,
            "{} once": lambda: self.times(is_first) == 1,
            "{} at most once": lambda: self.times(is_first) <= 1,
            "starts with {}": lambda: self.times(is_first & events.before.isna()) > 0,
            "ends with {}": lambda: self.times(is_first & events.after.isna()) > 0,
            "{} → {}": lambda: self.times(is_first & (events.after == names[1])) > 0,
            "{} before {}": lambda: self.first(names[0]) < self.first(names[1]),
            "handled by {}": lambda: self.times(events[self.resource] == names[0]) > 0,
        }
        denials = {"never ": "", "not ": "", "does not start": "starts", "does not end": "ends"}
        if words in plain:
            return plain[words]().astype(float)
        for denial, affirmed in denials.items():
            if words.startswith(denial):
                return 1 - self.truth(words.replace(denial, affirmed, 1), names)
        if found := re.fullmatch(r"\{} (at most )?(\d+)\+? times", words):
            times, n = self.times(is_first), int(found[2])
            return (times <= n if found[1] else times >= n).astype(float)
        if words in ("{} = {}", "{} ≠ {}"):
            column = self.column(names[0])
            has = self.times(same(column, names[1])) > 0
            known = self.times(column.notna() & ~column.isin(["", "nan"])) > 0
            return (has if "=" in words else ~has).astype(float).where(known)
        values = self.quantity(words, names)
        if found := re.fullmatch(r"(under )?([\d,]+)\+? events", words):
            meets = (values >= int(found[2].replace(",", ""))) != bool(found[1])
        elif found := re.fullmatch(r"takes (over|at most) (\S+) (\w+)", words):
            meets = (values > float(found[2].replace(",", "")) * UNITS[found[3]]) == (
                found[1] == "over"
            )
        elif found := re.fullmatch(r"starts (before )?(\S+)( or later)?", words):
            meets = (values >= pd.Timestamp(found[2], tz="UTC")) != bool(found[1])
        else:
            sign = re.fullmatch(r"(?:mean )?\{} ([>≤]) \{}", words)[1]
            meets = (values > float(names[1].replace(",", ""))) == (sign == ">")
        return meets.astype(float).where(values.notna())

    def sides(self, values, first, second=None):
        others = self.cluster != first if second is None else self.cluster == second
        return values[self.cluster == first], values[others]

    def waits(self, cluster, names=None):
        own = self.timed[self.timed.cluster == cluster]
        return own if names is None else own[(own.before == names[0]) & (own[NAME] == names[1])]

    def full(self, label):
        """The one activity that a name may have shortened."""
        pattern = ".*".join(map(re.escape, label.split("…")))
        [name] = [name for name in self.events[NAME].unique() if re.fullmatch(pattern, name)]
        return name


def folded(events):
    """The events less each start that is completed and each schedule that anything follows.

    Those that end at the same time stand in the order of their starts.
    """
    if LIFECYCLE not in events:
        return events.copy()
    phase = events[LIFECYCLE].str.lower()
    is_last = ~events.duplicated([CASE, NAME], keep="last")
    stays = (phase == "complete") | is_last
    names = events[NAME].where(phase != "schedule", events[NAME] + "+schedule")
    starts = events[TIME].where(phase == "start").groupby([events[CASE], events[NAME]]).shift()
    steps = events.assign(**{NAME: names}, start=starts.fillna(events[TIME]))[stays]
    steps["moment"] = (steps[[CASE, TIME]] != steps[[CASE, TIME]].shift()).any(axis=1).cumsum()
    return steps.sort_values(["moment", "start"], kind="stable")


def same(column, text):
    if pd.api.types.is_float_dtype(column):
        return column == float(text)
    return column.astype(str).str.lower() == text.lower()


def parts(phrase, separator):
    names = iter(phrase.names)
    for words in filter(None, re.split(separator, phrase.template)):
        yield words, [next(names) for _ in range(words.count("{}"))]


def check_figures(recount, phrase, *clusters):
    for words, names in parts(phrase, "; "):
        if found := re.match(r"(.*) \((\S+%) against ([^\s,]+%)", words):
            sides = recount.sides(recount.truth(found[1], names), *clusters)
            assert [percent(side.mean()) for side in sides] == [found[2], found[3]], (words, names)
        else:
            assert words.startswith(("median ", "known for ", "No one trait")), words


def check_row(recount, row, *clusters):
    said, inside, outside = row
    words, names = said.cell.template, said.cell.names
    sides = recount.sides(recount.truth(words, names), *clusters)
    assert [side.mean() for side in sides] == pytest.approx([inside.value, outside.value]), said
    if words.startswith(("without", "never")):
        assert inside.value == 1
    check_figures(recount, said.remark, *clusters)
    if words.startswith("takes"):
        medians = (span(side.median()) for side in recount.sides(recount.seconds, *clusters))
        assert "median {} against {}".format(*medians) in str(said.remark)
    if "known for" in str(said.remark):
        known = (percent(side.notna().mean()) for side in sides)
        assert "known for {} and {}".format(*known) in str(said.remark)


def check_name(recount, profile):
    """A list with "and" claims each of its activities, and "without" denies each of its."""
    title = Phrase(profile.title.template, tuple(map(recount.full, profile.title.names)))
    for clause, names in parts(title, r", (?!\{}(?:, | and | or |$))"):
        if clause.startswith("mixed cases"):
            continue
        pattern = r"(?:(mostly|seldom|(?:only )?\S+%) )?(.*?)(?: \((\S+%)\))?"
        degree, words, figure = re.fullmatch(pattern, clause).groups()
        if listed := re.fullmatch(r"([a-z ]+ )\{}((, | and | or )\{})*", words):
            truths = [recount.truth(listed[1] + "{}", [name]) for name in names]
        else:
            alternatives = parts(Phrase(words, tuple(names)), ", | or ")
            truths = [recount.truth(*alternative) for alternative in alternatives]
        if " or " in words and not words.startswith("without"):
            truths = [np.maximum.reduce(truths) + 0 * truths[0]]
        for truth in truths:
            share = recount.sides(truth.fillna(0), profile.number)[0].mean()
            if figure or "%" in (degree or ""):
                assert percent(share) == (figure or degree.split()[-1]), profile.name
            elif words.startswith(("without", "never", "does not", "not ")):
                assert share == 1, profile.name
            else:
                low, high = {None: (0.95, 1), "mostly": (0.8, 1), "seldom": (0, 0.2)}[degree]
                assert low <= share <= high, profile.name


def check_section(recount, profile):
    section = display.cluster(profile)
    for block in section.blocks:
        if isinstance(block, Table) and block.kinds == "tnn":
            for row in block.rows:
                check_row(recount, row, section.cluster)


def check_sentence(recount, profile):
    found = re.fullmatch(
        r"true of (\S+) of its cases and (\S+) of the others", str(profile.sentence)
    )
    if not found:
        check_figures(recount, profile.sentence, profile.number)
        return
    rule = profile.rule.phrase
    assert sorted(map(recount.full, set(profile.title.names))) == sorted(set(rule.names))
    truths = pd.concat([recount.truth(*term) == 1 for term in parts(rule, " AND | OR ")], axis=1)
    picked = truths.any(axis=1) if " OR " in rule.template else truths.all(axis=1)
    assert (
        tuple(percent(side.mean()) for side in recount.sides(picked, profile.number))
        == found.groups()
    )


def check_comparison(recount, section, first, second):
    only = set()
    for table in (block for block in section.blocks if isinstance(block, Table)):
        kind, number = re.match(r"(\w+) .*cluster (\d+)", table.header[0]).groups()
        for row in table.rows:
            if kind == "Slower" and recount.has_work and str(row[0]) != "the whole case":
                continue
            if kind == "Slower":
                sides = recount.sides(recount.seconds, first, second)
                if str(row[0]) != "the whole case":
                    sides = [recount.waits(c, row[0].names).wait for c in (first, second)]
                figures = [side.median() for side in sides]
                assert list(map(span, figures)) == row[1:]
            else:
                check_row(recount, row, first, second)
                figures = [row[1].value, row[2].value]
                assert (min(figures) == 0) == (kind == "Only")
            if kind == "Only":
                only.update(row[0].cell.names, row[0].remark.names)
            assert int(number) == (first, second)[np.argmax(figures)]
    cases = recount.events.drop_duplicates([CASE, NAME]).groupby([NAME, "cluster"]).size()
    shares = (cases.unstack(fill_value=0) / recount.cluster.value_counts())[[first, second]]
    assert set(shares.index[(shares.min(axis=1) == 0) & (shares.max(axis=1) >= 0.05)]) <= only


def check_time(recount, blocks):
    table, *notes = blocks
    for cluster, place, middle, repeated in table.rows:
        own = recount.waits(cluster.number)
        sums = own.groupby(["before", NAME]).wait.sum()
        share, waits = sums.max() / sums.sum(), recount.waits(cluster.number, sums.idxmax()).wait
        each = "once, for {1}" if len(waits) == 1 else "{:,} × {} on average"
        assert place.cell.names == sums.idxmax()
        assert place.remark == f"{percent(share)} of its time: " + each.format(
            len(waits), span(waits.mean())
        )
        seconds = recount.sides(recount.seconds, cluster.number)[0]
        assert middle == " to ".join(map(span, seconds.quantile([0.25, 0.75])))
        assert repeated == percent(own.wait[own.again].sum() / sums.sum())
    pattern = (
        r"(\S+) cases have .* time, (.*) UTC. The waits that (\w+) there are (\S+) of cluster (\d+)"
    )
    for found in filter(None, (re.match(pattern, str(note.words)) for note in notes)):
        there = recount.events[TIME].dt.round("s") == pd.Timestamp(found[2], tz="UTC")
        assert f"{(recount.times(there) > 0).sum():,}" == found[1]
        own = recount.waits(int(found[5]))
        beside = there.shift(fill_value=False) if found[3] == "start" else there
        assert percent(own.wait[beside].sum() / own.wait.sum()) == found[4]


def check_verdict(recount, verdict, k):
    counts = recount.events.drop_duplicates([CASE, NAME]).groupby(["cluster", NAME]).size()
    shares = counts.unstack(fill_value=0).div(recount.cluster.value_counts(), axis=0)
    gaps = {
        p: (shares.loc[p[0]] - shares.loc[p[1]]).abs().max()
        for p in combinations(range(1, k + 1), 2)
    }
    if found := re.search(r"The clusters differ in their activities.* (\d+) points", verdict):
        assert int(found[1]) <= 100 * min(gaps.values()) + 1e-6 < int(found[1]) + 1
    common = shares.columns[shares.min() > 0.5]
    if "No activity is in most cases" in verdict:
        assert common.empty
    elif found := re.search(
        r"Yet (?:(\d+) activities, such as )?([^.]*)(, are each| is) in", verdict
    ):
        assert (int(found[1] or 1), found[2] in common) == (len(common), True)
    for numbers in re.findall(r"traces of clusters ([\d, and]+) differ only", verdict):
        assert all(gaps[p] < 0.05 for p in combinations(map(int, re.findall(r"\d+", numbers)), 2))


def check(result):
    recount, explanation = Recount(result), result.explain()
    for profile in explanation.profiles:
        check_name(recount, profile)
        check_sentence(recount, profile)
        check_section(recount, profile)
    for pair in combinations(range(1, min(result.k, 4) + 1), 2):
        check_comparison(recount, result.describe().comparison(*pair), *pair)
    if not recount.has_work:
        check_time(recount, display.time(explanation.profiles, explanation.time_notes))
    check_verdict(recount, explanation.verdict, result.k)


@pytest.mark.slow
def test_what_is_said_of_the_example_is_so(example):
    check(cotrace.cluster(example))


@pytest.mark.parametrize(
    "name", ["sepsis", "helpdesk", "receipt", "bpic20_prepaid", "bpic15_1", "road_traffic"]
)
def test_what_is_said_of_a_public_log_is_so(logs, name):
    check(cotrace.cluster(logs / f"{name}.xes.gz"))


@pytest.mark.parametrize("name", ["bpic12", "repair", "teleclaims"])
def test_a_start_and_its_completion_are_one_activity_in_all_that_is_said(logs, name):
    check(cotrace.cluster(logs / f"{name}.xes.gz"))
