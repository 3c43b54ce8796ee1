"""Stand-ins for parts of the explanation and the timeline that are on their way."""
# ruff: noqa
# type: ignore

from types import SimpleNamespace

from cotrace._utils.wording import join
from cotrace.document import Paragraph, Section, Share, Table
from cotrace.explain import display, explanation, mix
from cotrace.report import evidence

if not hasattr(display, "cluster"):
    display.verdict = lambda e: [Paragraph(join(e.findings, " "), "finding")]
    display.measures = lambda e: [
        Paragraph(f"{p.number}: {m.label} {m.text}") for p in e.profiles for m in p.measures
    ]
    display.time = lambda e: []
    display.comparison = lambda e, a, b: Section("compare", "Two clusters compared", [])
    display.cluster = lambda p: Section(
        f"cluster-{p.number}",
        p.title,
        [
            Table(
                ("What sets it apart", "Its cases", "The others"),
                [
                    [d.trait.phrase, Share(d.inside, p.number), Share(d.outside)]
                    for d in p.differences
                ],
                "tnn",
            )
        ],
        p.number,
    )
    explanation.Explanation.compare = lambda e, a, b: SimpleNamespace(slower=())
    evidence.other_splits = lambda *a: None
if not hasattr(mix, "mix_of"):
    mix.Mix.eras, mix.Mix.marks, mix.Mix.caption = None, (), ""


class History:
    def blocks(self):
        return []
