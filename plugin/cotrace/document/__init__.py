"""What cotrace says, as plain data, and that data as text or HTML.

`Result.describe` gives a split's findings in these types. `colour` gives a cluster's colour, and
`ink_on` the colour of text on it.
"""

from cotrace.document.blocks import (
    Block,
    Bullets,
    Case,
    Cell,
    Cluster,
    Command,
    Noted,
    Paragraph,
    Section,
    Share,
    Steps,
    Table,
    Words,
)
from cotrace.document.palette import cluster as colour
from cotrace.document.palette import ink_on
from cotrace.document.text import as_text, cell_text

__all__ = [
    "Block",
    "Bullets",
    "Case",
    "Cell",
    "Cluster",
    "Command",
    "Noted",
    "Paragraph",
    "Section",
    "Share",
    "Steps",
    "Table",
    "Words",
    "as_text",
    "cell_text",
    "colour",
    "ink_on",
]
