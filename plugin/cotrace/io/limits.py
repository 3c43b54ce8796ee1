"""The limits on input, set well above real logs. Past one, reading stops with a message.

Higher limits would let a small file fill a laptop's memory; lower ones would refuse real logs.
"""

from cotrace._utils.errors import InputError

FREELY_UNPACKED = 128_000_000
"""Bytes that any packed file may unpack to, besides `PACKING_RATIO` times its own size."""
PACKING_RATIO = 300
"""How many times its packed size a larger file may unpack to; deflate reaches 1,032."""
FIELD = 10_000_000
"""Bytes in one value. For XML this is libxml2's own limit, as is a nesting of 256."""
TRACE = 32_000_000
"""Bytes of XML in one trace, which is parsed whole."""
COLUMNS = 16_384
"""Columns of a table: as many as Excel has."""
SPARE_CELLS = 20_000_000
"""Cells that a table may have besides one for each byte that describes it."""
SPARE_COLUMNS = 200
"""Empty cells that each event may add to those, when a log becomes a table.

The sparsest public log that was tried, BPI Challenge 2011, has about 110.
"""
GROUPED = 4_000_000_000
"""Bytes of XES that one grouped instance of MXML may stand for."""


def check_unpacked(size: int, packed: int) -> None:
    """Refuse `size` bytes that came out of `packed` bytes, if no log packs that well."""
    if size > FREELY_UNPACKED + PACKING_RATIO * packed:
        raise InputError(
            f"it unpacks to over {FREELY_UNPACKED // 10**6} MB and {PACKING_RATIO} times its size, "
            "which is past the limit; if it is a real log, give it unpacked, as XES or CSV"
        )


def check_shape(rows: int, columns: int, size: int) -> None:
    """Refuse a table that would take far more memory than its `size` in bytes suggests."""
    if columns > COLUMNS:
        raise InputError(
            f"it has {columns:,} columns, past the limit of {COLUMNS:,}; export fewer of them"
        )
    if rows * columns > SPARE_CELLS + size:
        raise InputError(
            f"it spans {rows:,} rows and {columns:,} columns, nearly all empty, which is past the "
            "limit; delete the empty rows and any stray cell far from the table"
        )


def too_long(place: str) -> InputError:
    """The error for a value of more than `FIELD` bytes."""
    return InputError(
        f"{place} has a value longer than the limit of {FIELD // 10**6} MB; shorten it, or close "
        "a quote that was left open"
    )
