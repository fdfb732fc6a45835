"""sklearn-crfsuite's one utility."""

from collections.abc import Iterable
from typing import TypeVar

T = TypeVar("T")


def flatten(y: Iterable[Iterable[T]]) -> list[T]:
    return [item for sequence in y for item in sequence]
