"""The content of a text file."""

import gzip
import re
from itertools import islice
from mmap import ACCESS_READ, mmap
from pathlib import Path
from typing import TypeAlias

import numpy as np

from unguess.data.formats.files import unreadable
from unguess.data.limits import MOST_PERSONS
from unguess.data.steps import steps
from unguess.runtime.errors import InputError

Content: TypeAlias = bytes | mmap
"""UTF-8 with lines that end in LF or CR LF. It is a map where a large file is so already, to save a copy."""

LARGE = 1_000_000
_TELLING = 4_000
_UNICODE = ["utf-8", "utf-8-sig", "utf-16", "utf-16-le"]
_CODE_PAGES = ["cp1252", "cp1250", "cp1251", "cp1253", "cp1254", "cp932", "gb18030"]


def utf8_of(path: Path) -> Content:
    with unreadable(path, "text"), path.open("rb") as file:
        content = mmap(file.fileno(), 0, access=ACCESS_READ) if path.stat().st_size > LARGE else file.read()
        if content[:2] == b"\x1f\x8b":
            content = gzip.decompress(content)
        if words := _beyond_ascii(content):
            content = _decoded(content, words, path.name).encode()
    return content[:].replace(b"\r\n", b"\n").replace(b"\r", b"\n") if _has_odd_returns(content) else content


def _decoded(content: Content, words: bytes, name: str) -> str:
    from chardet import detect

    encoding = detect(words, max_bytes=_TELLING, include_encodings=_UNICODE + _CODE_PAGES)["encoding"]
    try:
        return str(content, encoding or "utf-8")
    except UnicodeDecodeError as error:
        line = content[: error.start].count(b"\n") + 1
        raise InputError(
            f"{name} is not text in one known encoding (see line {line:,}). Save it as CSV UTF-8 or as .xlsx."
        ) from None


def filled_lines(content: Content) -> int:
    """Counted only where they could pass the limit."""
    if len(content) < 2 * MOST_PERSONS:
        return 0
    text = np.frombuffer(content, np.uint8)
    breaks = sum(int(np.count_nonzero(text[step] == ord("\n"))) for step in steps(len(text)))
    lines = breaks + (content[-1:] != b"\n")
    return lines - len(re.findall(b"\n(?=\r?\n)", content)) if lines > MOST_PERSONS else lines


def _beyond_ascii(content: Content) -> bytes:
    """The stretches that tell the encoding. In a whole answer file the marks would drown them."""
    signed = np.frombuffer(content, np.int8)
    least = int(b"\0" in content[:4])  # The zeros of UTF-16 count too.
    telling = (step for step in steps(len(signed), 2**20) if signed[step].min() < least)
    places = (step.start + at for step in telling for at in np.flatnonzero(signed[step] < least))
    eights = {max(0, at // 8 + side) for at in islice(places, _TELLING) for side in (-1, 0, 1)}
    return re.sub(rb"[\d,;\r\n]", b" ", b"".join(content[8 * at : 8 * at + 8] for at in sorted(eights)))


def _has_odd_returns(content: Content) -> bool:
    """Polars drops the return at the end of a row, but not one that stands alone or within quotation marks."""
    if content.find(b"\r") < 0:
        return False
    if content.find(b'"') >= 0:
        return True
    text = np.frombuffer(content, np.uint8)
    pairs = ((text[step], text[1:][step]) for step in steps(len(text) - 1))
    return any(((this == ord("\r")) & (after != ord("\n"))).any() for this, after in pairs)
