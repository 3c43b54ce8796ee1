"""Make the example log: online orders of four planted kinds, with a little noise.

    python examples/make_orders.py orders.xes.gz [CASES]

Each trace's attribute `planted` holds its kind. The same seed gives the same log.
"""

import gzip
import random
import sys
from collections.abc import Iterator
from datetime import UTC, datetime, timedelta
from pathlib import Path

SHARES = {"standard": 0.44, "made to order": 0.24, "unpaid": 0.18, "returned": 0.14}
STEPS = {  # activity: the role that does it, and the usual hours of waiting before it
    "Receive order": ("sales", 0),
    "Check stock": ("warehouse", 2),
    "Pick items": ("warehouse", 5),
    "Pack": ("warehouse", 2),
    "Ship": ("courier", 8),
    "Send invoice": ("accounts", 3),
    "Receive payment": ("accounts", 40),
    "Close order": ("sales", 6),
    "Agree design": ("designer", 30),
    "Order materials": ("buyer", 12),
    "Build": ("workshop", 110),
    "Inspect": ("workshop", 10),
    "Send reminder": ("collections", 330),
    "Hand to collector": ("collections", 300),
    "Write off": ("collections", 500),
    "Register return": ("support", 120),
    "Receive parcel": ("courier", 60),
    "Assess damage": ("support", 15),
    "Refund": ("accounts", 20),
    "Restock": ("warehouse", 10),
    "Change address": ("support", 3),
}


def activities(kind: str, rng: random.Random) -> list[str]:
    """One order's activities."""
    steps = ["Receive order"]
    if kind == "made to order":
        attempts = 1 + (rng.random() < 0.35) + (rng.random() < 0.1)
        steps += ["Agree design", "Order materials", *["Build", "Inspect"] * attempts]
    else:
        steps += ["Check stock", "Pick items"]
    sending = ["Pack", "Ship"]
    sending.insert(rng.choices([0, 1, 2], [2, 1, 7])[0], "Send invoice")
    steps += sending
    if kind == "unpaid":
        ending = "Write off" if rng.random() < 0.4 else "Receive payment"
        steps += [*["Send reminder"] * rng.randint(2, 3), "Hand to collector", ending]
    else:
        steps += ["Receive payment"]
    if kind == "returned":
        settling = ["Refund", "Restock"][:: rng.choice([1, -1])]
        steps += ["Register return", "Receive parcel", "Assess damage", *settling]
    if rng.random() < 0.06:
        steps.insert(rng.randint(1, steps.index("Ship")), "Change address")
    return [*steps, "Close order"]


def trace(number: int, rng: random.Random) -> Iterator[str]:
    """One order, as lines of XES."""
    kind = rng.choices(list(SHARES), list(SHARES.values()))[0]
    amount = rng.lognormvariate(6.5 if kind == "made to order" else 4.3, 0.5)
    channel = "phone" if rng.random() < (0.6 if kind == "made to order" else 0.15) else "web"
    moment = datetime(2025, 1, 1, tzinfo=UTC) + timedelta(minutes=rng.randrange(365 * 24 * 60))
    yield f'<trace><string key="concept:name" value="order-{number:04}"/>'
    yield f'<string key="planted" value="{kind}"/><string key="channel" value="{channel}"/>'
    yield f'<float key="amount" value="{amount:.2f}"/>'
    for activity in activities(kind, rng):
        role, hours = STEPS[activity]
        moment += timedelta(seconds=round(3600 * hours * rng.lognormvariate(0, 0.35)))
        yield (
            f'<event><string key="concept:name" value="{activity}"/>'
            f'<string key="org:resource" value="{role} {rng.randint(1, 2)}"/>'
            f'<date key="time:timestamp" value="{moment.isoformat()}"/></event>'
        )
    yield "</trace>"


def document(cases: int = 600, seed: int = 0) -> Iterator[str]:
    """The whole log, as lines of XES."""
    rng = random.Random(seed)
    yield '<?xml version="1.0" encoding="UTF-8"?>'
    yield '<log xes.version="1.0" xmlns="http://www.xes-standard.org/">'
    for name, prefix in (("Concept", "concept"), ("Organizational", "org"), ("Time", "time")):
        uri = f"http://www.xes-standard.org/{prefix}.xesext"
        yield f'<extension name="{name}" prefix="{prefix}" uri="{uri}"/>'
    yield '<classifier name="Activity" keys="concept:name"/>'
    yield '<string key="concept:name" value="orders"/>'
    for number in range(1, cases + 1):
        yield from trace(number, rng)
    yield "</log>"


if __name__ == "__main__":
    if len(sys.argv) not in (2, 3):
        sys.exit(__doc__)
    with Path(sys.argv[1]).open("xb") as file, gzip.GzipFile("", "wb", 6, file, 0) as packed:
        packed.writelines(f"{line}\n".encode() for line in document(*map(int, sys.argv[2:])))
