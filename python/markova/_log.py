"""A record of training in python-crfsuite's terms, and a progress bar."""

import json
import sys
from collections.abc import Mapping
from typing import Any, NamedTuple


class LabelScore(NamedTuple):
    match: int
    model: int
    ref: int
    precision: float | None
    recall: float | None
    f1: float | None


class TrainLog:
    def __init__(self) -> None:
        self.iterations: list[dict[str, Any]] = []
        self.log: list[str] = []
        self.featgen_num_features: int | None = None
        self.featgen_seconds: float | None = None
        self.training_seconds: float | None = None
        self.storing_seconds: float | None = None

    @property
    def last_iteration(self) -> dict[str, Any] | None:
        return self.iterations[-1] if self.iterations else None

    def record(self, progress: Mapping[str, Any]) -> dict[str, Any]:
        spent = (self.featgen_seconds or 0) + (self.training_seconds or 0)
        info = {
            "num": progress["iteration"],
            "loss": progress["objective"],
            "time": progress["seconds"] - spent,
            "feature_norm": progress["weight_norm"],
            "active_features": progress["active_features"],
            "error_norm": progress["gradient_norm"],
            "linesearch_trials": progress["trials"],
            "linesearch_step": progress["step"],
            "scores": {},
        }
        if progress["development"]:
            info |= _development_scores(progress["development"])
        self.training_seconds = progress["seconds"] - (self.featgen_seconds or 0)
        self.iterations.append(info)
        return info


def _development_scores(report: Mapping[str, Any]) -> dict[str, Any]:
    from fractions import Fraction

    names = ("precision", "recall", "f1")
    rows = report["by_label"]
    info: dict[str, Any] = {
        f"avg_{name}": sum(row[name] for row in rows.values()) / len(rows) for name in names
    }
    info["scores"] = {
        label: LabelScore(
            row["correct"],
            row["guessed"],
            row["truth"],
            *(row[name] if row["truth"] else None for name in names),
        )
        for label, row in rows.items()
    }
    for name, unit in (("item_accuracy", "tokens"), ("instance_accuracy", "sequences")):
        info[name] = Fraction(report[f"correct_{unit}"], report[unit])
        info[f"{name}_float"] = float(info[name])
    return info


def parsed(progress: dict[str, Any]) -> dict[str, Any]:
    """The core gives the development scores as JSON."""
    return progress | {
        "development": progress["development"] and json.loads(progress["development"])
    }


class ProgressBar:
    """On standard error: redrawn in a terminal or a notebook, and otherwise a line an iteration."""

    def __init__(self) -> None:
        self._redraws = sys.stderr.isatty() or "ipykernel" in type(sys.stderr).__module__
        self._width = 0

    def show(self, line: str, *, passing: bool = False) -> None:
        passing &= self._redraws
        if passing and sys.stderr.isatty():
            import shutil  # It is slow to import.

            line = line[: shutil.get_terminal_size().columns - 1]
        start = "\r" if self._width else ""
        print(
            start + line.ljust(self._width),
            end="" if passing else "\n",
            file=sys.stderr,
            flush=True,
        )
        self._width = len(line) if passing else 0
