"""The bytes that Java and Python exchange; ``Wire.java`` is the other end.

A value is a one-letter tag, a little-endian 32-bit count, and that many items:

===  ==========================================================
N    nothing
S    bytes of UTF-8; single numbers and flags travel as text too
B    bytes
I    32-bit integers
J    64-bit integers: times in milliseconds, and what Java packs
L    values
M    pairs of a name and a value
===  ==========================================================

A child process, be it the plugins' Python or the miners' Java, first sends `GREETING`. Then both
sides send frames: an encoded message behind its big-endian 32-bit length. A child ends when its
input closes, so it never outlives its parent.
"""

import io
import re
import struct
import zipfile
from collections.abc import Callable, Iterator, Mapping
from pathlib import Path
from typing import IO, Any

import numpy as np

Message = Mapping[str, Any]
Progress = Callable[[str, float], None]
"""Takes a stage's name and the share of it that is done. What it raises ends the work."""

GREETING = b"\0cot"

_LENGTH = struct.Struct(">I")
_HEAD = struct.Struct("<cI")
_ARRAYS: dict[bytes, np.dtype[Any]] = {b"I": np.dtype("<i4"), b"J": np.dtype("<i8")}


def encode(message: Message) -> bytes:
    """A message as bytes."""
    return b"".join(_pieces(message))


def decode(data: bytes) -> Message:
    """The message that ``data`` holds."""
    message: Message = _read(io.BytesIO(data))
    return message


def send(stream: IO[bytes], frame: bytes) -> None:
    """Write one frame."""
    stream.writelines([_LENGTH.pack(len(frame)), frame])
    stream.flush()


def frames(stream: IO[bytes]) -> Iterator[bytes]:
    """The whole frames of a stream, until it closes."""
    while len(head := stream.read(_LENGTH.size)) == _LENGTH.size:
        [length] = _LENGTH.unpack(head)
        frame = stream.read(length)
        if len(frame) == length:
            yield frame


def skip_to_greeting(stream: IO[bytes]) -> bool:
    """Read past what a child prints while it starts, and say whether it then greeted."""
    recent = b""
    while recent != GREETING and (byte := stream.read(1)):
        recent = (recent + byte)[-len(GREETING) :]
    return recent == GREETING


def _pieces(value: object) -> Iterator[bytes]:
    if value is None:
        yield _HEAD.pack(b"N", 0)
    elif isinstance(value, np.ndarray):
        tag = b"J" if value.dtype.kind == "M" else b"I"
        plain = value.astype("datetime64[ms]") if tag == b"J" else value
        yield _HEAD.pack(tag, len(value))
        yield plain.astype(_ARRAYS[tag]).tobytes()
    elif isinstance(value, bytes):
        yield _HEAD.pack(b"B", len(value))
        yield value
    elif isinstance(value, list | tuple):
        yield _HEAD.pack(b"L", len(value))
        for item in value:
            yield from _pieces(item)
    elif isinstance(value, Mapping):
        yield _HEAD.pack(b"M", len(value))
        for name, item in value.items():
            yield from _pieces(name)
            yield from _pieces(item)
    else:
        text = str(value).encode()
        yield _HEAD.pack(b"S", len(text)) + text


def _read(stream: io.BytesIO) -> Any:
    tag, count = _HEAD.unpack(stream.read(_HEAD.size))
    if tag == b"S":
        return stream.read(count).decode()
    if tag == b"B":
        return stream.read(count)
    if tag == b"L":
        return [_read(stream) for _ in range(count)]
    if tag == b"M":
        return {_read(stream): _read(stream) for _ in range(count)}
    if tag == b"N":
        return None
    dtype = _ARRAYS[tag]
    return np.frombuffer(stream.read(count * dtype.itemsize), dtype)


JAR = Path(__file__).with_name("cotrace.jar")
HEADLESS_JAR = JAR.with_name("headless.jar")


def source_hash(jar: Path = JAR) -> str:
    """The hash of the sources that a jar was built from. Both ends of the bridge must agree."""
    with zipfile.ZipFile(jar) as archive:
        manifest = archive.read("META-INF/MANIFEST.MF").decode().replace("\r\n ", "")
    return str(re.findall(r"Implementation-Version: (\w+)", manifest)[0])
