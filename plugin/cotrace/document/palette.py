"""Colours that colour-blind readers can tell apart. None is used without a number or a name."""

# Okabe and Ito's palette, with six from Paul Tol's muted one.
_CLUSTERS = (
    *("#0072b2", "#e69f00", "#009e73", "#cc79a7", "#d55e00", "#332288"),
    *("#56b4e9", "#999933", "#882255", "#44aa99", "#117733", "#aa4499"),
)
# Paul Tol's light palette, made for black text.
_LIGHT = (
    *("#77aadd", "#ee8866", "#eedd88", "#ffaabb"),
    *("#99ddff", "#44bb99", "#bbcc33", "#aaaa00"),
)
INK, MUTED, NEUTRAL = "#1c2430", "#596475", "#77839a"
SLOW = "#b3261e"


def cluster(number: int) -> str:
    """The colour of a cluster, numbered from 1; 0 is the whole log."""
    return _CLUSTERS[(number - 1) % len(_CLUSTERS)] if number else NEUTRAL


def tint(colour: str, strength: float) -> str:
    """The colour, thinned with white."""
    channels = bytes.fromhex(colour[1:])
    return "#" + bytes(round(255 - (255 - channel) * strength) for channel in channels).hex()


def ink_on(colour: str) -> str:
    """White or near-black, whichever reads better on this colour."""
    red, green, blue = ((channel / 255) ** 2.2 for channel in bytes.fromhex(colour[1:]))
    return "#ffffff" if 0.2126 * red + 0.7152 * green + 0.0722 * blue < 0.2 else "#10151c"


ACTIVITIES = tuple(tint(hue, strength) for strength in (0.5, 0.2) for hue in _LIGHT)
"""The colours of the most shown activities: each hue, then each again but paler."""
