"""Code that is spread over a file in pieces, such as a notebook's cell, as one text."""

from __future__ import annotations

from bisect import bisect_right
from collections.abc import Sequence
from itertools import accumulate

from pants_flashinfer.core.base.source import Text


class Excerpt:
    def __init__(self, pieces: Sequence[Text], whole: Text) -> None:
        self._pieces = pieces
        self._whole = whole
        self._offsets = [0, *accumulate(len(piece.value) for piece in pieces[:-1])]
        self.text = Text("".join(piece.value for piece in pieces))

    def in_file(self, part: Text) -> Text:
        """The stretch of the file that a part of the excerpt came from."""
        start = self._position(part.start)
        end = self._position(part.end - 1) + 1 if part.value else start
        return self._whole.cut(start - self._whole.start, end - self._whole.start)

    def _position(self, offset: int) -> int:
        index = bisect_right(self._offsets, offset) - 1
        return self._pieces[index].start + offset - self._offsets[index]
