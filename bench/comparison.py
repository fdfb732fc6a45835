"""markova and its peers on one workload, and whether their answers agree."""

from collections.abc import Iterator
from dataclasses import dataclass

from bench.result import Result
from bench.workloads import Workload

OBJECTIVE_TOLERANCE = 1e-4  # Relative.
SCORE_TOLERANCE = 0.003  # Absolute: models near one optimum differ in a few close calls.


@dataclass(frozen=True)
class Comparison:
    workload: Workload
    markova: Result
    reference: Result
    others: list[Result]

    def disagreements(self) -> Iterator[str]:
        ours, theirs = self.markova, self.reference
        assert ours.objective is not None and theirs.objective is not None
        if ours.features != theirs.features:
            yield f"{ours.features} features, but the peer has {theirs.features}"
        if not ours.objective <= theirs.objective * (1 + OBJECTIVE_TOLERANCE):
            yield (
                f"objective {ours.objective:.2f} is more than {OBJECTIVE_TOLERANCE:.2%} above "
                f"the peer's {theirs.objective:.2f}"
            )
        if abs(ours.score - theirs.score) > SCORE_TOLERANCE:
            yield f"test score {ours.score:.2%}, but the peer's is {theirs.score:.2%}"
