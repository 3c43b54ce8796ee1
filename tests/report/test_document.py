from lxml import html

from cotrace._utils.markup import markup
from cotrace._utils.wording import Phrase
from cotrace.document import Bullets, Cluster, Noted, Section, Share, Steps, Table, as_text
from cotrace.document.html import Html, as_html


def test_a_wide_table_has_its_figures_first_and_its_remarks_below():
    name = "a name that is long enough to push any figures far to the right"
    rows = [[Noted(Cluster(1, name), "why"), Share(0.5)], [Cluster(2, "b"), Share(0.001)]] * 2
    table = Table(("Cluster", "Share"), rows, "tn", shown=2)
    assert as_text([Section("", "Title", [table])]).splitlines() == [
        "Title",
        "   Share  Cluster",
        f"1    50%  {name}",
        "     why",
        "2    <1%  b",
        "and 2 more",
    ]


def test_a_name_from_the_log_stays_text():
    name = "<b>\x1b[2J{0}"
    section = Section("", name, [Bullets([Phrase("with {}", (name,)), Steps([name])])])
    assert "\x1b" not in as_text([section])
    drawn = html.fromstring(as_html([section]))
    assert drawn.xpath("//b") == []
    assert drawn.text_content().count(r"<b>\x1b[2J{0}") == 3


def test_a_table_holds_the_rows_that_it_does_not_show_at_first():
    drawn = html.fromstring(Html().table(Table(["n"], [[str(n)] for n in range(20)], "n", shown=5)))
    assert len(drawn.find_class("more")) == 15
    assert drawn.findtext(".//summary") == "all 20"


def test_a_long_trace_is_folded_around_its_telling_part_and_opens_whole():
    long = "ab" * 30 + "x" + "ab" * 30
    folded, whole = html.fromstring(markup(Html().cell(Steps(long, {"x"}))))
    assert "x" in [chip.text for chip in folded.find_class("chip")]
    assert "".join(chip.text for chip in whole.find_class("chip")) == long
