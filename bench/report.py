"""The comparisons as Markdown tables, each figure beside its target."""

import os
import platform
import re
from pathlib import Path

from bench.comparison import Comparison

THREAD_TARGET = 1.5
TAG_TARGET = 10
OTHER_PEER_TARGET = 2
MEGABYTES_ALWAYS_ALLOWED = 100
MISSED = " **missed**"

Row = dict[str, str]  # Heading to cell.


def cell(value: float | None, style: str, unit: str = "") -> str:
    return "-" if value is None else f"{value:{style}}{unit}"


def speedup(slow: float | None, fast: float | None, target: float | None) -> str:
    if slow is None or fast is None:
        return "-"
    ratio = slow / fast
    text = f"{ratio:.2f}×" if ratio < 10 else f"{ratio:.1f}×"
    return text if target is None else f"{text} ({target:g}×){MISSED * (ratio < target)}"


def training(c: Comparison) -> list[Row]:
    ours, theirs = c.markova, c.reference
    return [
        {
            "CRFsuite": cell(theirs.train_seconds, ".1f", " s"),
            "markova": cell(ours.train_seconds, ".2f", " s"),
            "Faster (target)": speedup(theirs.train_seconds, ours.train_seconds, c.workload.target),
            "Two threads": cell(ours.two_thread_seconds, ".2f", " s"),
            "Gain (target)": speedup(ours.train_seconds, ours.two_thread_seconds, THREAD_TARGET),
        }
    ]


def memory(c: Comparison) -> list[Row]:
    ours, theirs = c.markova.train_megabytes, c.reference.train_megabytes
    assert ours is not None and theirs is not None
    limit = max(theirs, MEGABYTES_ALWAYS_ALLOWED)
    return [
        {
            "CRFsuite": f"{theirs:.0f} MB",
            "markova": f"{ours:.0f} MB",
            "At most": f"{limit:.0f} MB{MISSED * (ours > limit)}",
        }
    ]


def tagging(c: Comparison) -> list[Row]:
    ours, theirs = c.markova.tag_seconds, c.reference.tag_seconds
    return [
        {
            "CRFsuite": f"{theirs:.2f} s",
            "markova": f"{ours:.3f} s",
            "Faster (target)": speedup(theirs, ours, TAG_TARGET),
        }
    ]


def quality(c: Comparison) -> list[Row]:
    return [
        {
            "Tool": result.tool,
            "Features": cell(result.features, ","),
            "Iterations": cell(result.iterations, "d"),
            "Objective": cell(result.objective, ".2f"),
            "Test score": f"{result.score:.2%}",
        }
        for result in (c.reference, c.markova, *c.others)
    ]


def other_peers(c: Comparison) -> list[Row]:
    ours = c.markova
    return [
        {
            "Tool": peer.tool,
            "Training": cell(peer.train_seconds, ".1f", " s"),
            "markova trains faster": speedup(
                peer.train_seconds, ours.train_seconds, OTHER_PEER_TARGET
            ),
            "Tagging": f"{peer.tag_seconds:.2f} s",
            "markova tags faster": speedup(peer.tag_seconds, ours.tag_seconds, OTHER_PEER_TARGET),
        }
        for peer in c.others
    ]


SECTIONS = {
    "Training time": training,
    "Peak memory in training": memory,
    "Tagging the training file": tagging,
    "Quality": quality,
    "Other peers": other_peers,
}


def table(rows: list[Row]) -> str:
    lines = [list(rows[0]), ["---"] * len(rows[0]), *(list(row.values()) for row in rows)]
    return "\n".join(f"| {' | '.join(line)} |" for line in lines)


def machine() -> str:
    cpuinfo = Path("/proc/cpuinfo")
    text = cpuinfo.read_text() if cpuinfo.exists() else ""
    name = re.search(r"model name\s*: (.*)", text)
    simd = ", AVX-512" if "avx512f" in text else ", AVX2" if "avx2" in text else ""
    return f"{name[1] if name else platform.machine()}, {os.cpu_count()} cores{simd}"


def render(comparisons: list[Comparison], version: str) -> str:
    peer = comparisons[0].reference.tool
    parts = [f"{machine()}; {version}; {peer} on Python {platform.python_version()}."]
    for title, section in SECTIONS.items():
        rows = [{"Workload": c.workload.name} | row for c in comparisons for row in section(c)]
        if rows:
            parts += [f"### {title}", table(rows)]
    return "\n\n".join(parts)
