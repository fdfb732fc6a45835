"""What is measured of one tool on one workload."""

from dataclasses import dataclass


@dataclass(frozen=True)
class Result:
    tool: str  # Name and version.
    tag_seconds: float  # Over the training file.
    score: float  # On the test file.
    # None where a tool cannot train, or does not tell.
    train_seconds: float | None = None
    train_megabytes: float | None = None
    two_thread_seconds: float | None = None
    objective: float | None = None
    features: int | None = None
    iterations: int | None = None
