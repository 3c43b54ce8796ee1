"""Pages of made-up splits, and what a reader or a search would find in them."""

import json
import zlib
from base64 import b64decode

from lxml import html

from cotrace.result import Result
from tests.explain.made import clustering_of, log_of

HALVES = [0] * 30 + [1] * 30


def result_of(traces, labels=HALVES, cases=None, **options):
    return Result(clustering_of(log_of(traces, cases), labels, **options))


def words(page, anchor=None):
    tree = html.fromstring(page)
    part = tree.body[0] if anchor is None else tree.get_element_by_id(anchor)
    for data in part.xpath(".//script"):
        data.drop_tree()
    return " ".join(" ".join(part.itertext()).split())


def packed(page):
    """The data for the script, by the id of its element."""
    scripts = html.fromstring(page).xpath("//script[@id]")
    return {s.get("id"): json.loads(zlib.decompress(b64decode(s.text))) for s in scripts}


def everything(page):
    return page + json.dumps(packed(page), ensure_ascii=False)
