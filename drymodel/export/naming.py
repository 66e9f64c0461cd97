"""Make users' text safe to stand in generated files."""

import re
import unicodedata
from collections.abc import Iterable

# MATLAB cuts names at 63 characters; this leaves room for a number after it.
LONGEST = 56


class Identifiers:
    """Hands out distinct ASCII names, none of them reserved, whatever their case."""

    def __init__(self, reserved: Iterable[str] = ()) -> None:
        self._taken = {word.lower() for word in reserved}
        self._repeats: dict[str, int] = {}

    def new(self, text: str) -> str:
        plain = unicodedata.normalize("NFKD", text.replace("ı", "i")).encode("ascii", "ignore")
        stem = "_".join(re.findall("[A-Za-z0-9]+", plain.decode()))[:LONGEST]
        name = stem = stem if stem[:1].isalpha() else f"x{stem}"
        while name.lower() in self._taken:
            self._repeats[stem] = self._repeats.get(stem, 1) + 1
            name = f"{stem}_{self._repeats[stem]}"
        self._taken.add(name.lower())
        return name


def one_line(text: str) -> str:
    """With spaces for line breaks and other control characters, so it cannot leave a comment."""
    return "".join(character if character.isprintable() else " " for character in text)
