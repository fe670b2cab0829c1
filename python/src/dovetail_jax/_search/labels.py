"""Names combinations of choices in a few words."""

from collections.abc import Iterable, Mapping
from typing import Any

from dovetail_jax.trials import Trial


class Labels:
    def __init__(self, combinations: Iterable[Mapping[str, Any]]) -> None:
        # By identity, since a value may be anything, and each combination holds the user's own.
        values: dict[str, dict[int, object]] = {}
        for choices in combinations:
            for name, value in choices.items():
                values.setdefault(name, {})[id(value)] = value
        self._words = {name: _words(each) for name, each in values.items()}

    @staticmethod
    def of(trials: Iterable[Trial]) -> "Labels":
        """In the order of the search, so that a value has one name in its log and its result."""
        return Labels(one.choices for one in sorted(trials, key=lambda one: one.combination))

    def every(self, choices: Mapping[str, Any]) -> str:
        return " ".join(f"{name}={self._words[name][id(one)]}" for name, one in choices.items())

    def varied(self, choices: Mapping[str, Any]) -> str:
        """Without the choices that have one value."""
        return self.every(
            {name: one for name, one in choices.items() if len(self._words[name]) > 1}
        )


def _words(values: Mapping[int, object]) -> dict[int, str]:
    """Values that read alike, such as policies of one kind, are told apart by their place."""
    words = [printable(getattr(one, "__name__", None) or str(one)) for one in values.values()]
    return {
        key: f"{word}#{place}" if words.count(word) > 1 else word
        for place, (key, word) in enumerate(zip(values, words, strict=True), start=1)
    }


def printable(text: str) -> str:
    """The user's text must not move a terminal's cursor, nor break a row."""
    return "".join(one if one.isprintable() else repr(one)[1:-1] for one in text)
