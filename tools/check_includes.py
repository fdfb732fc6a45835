"""Holds #include lines to the order of the folders: check_includes.py [ROOT]."""

import re
import sys
from collections.abc import Iterator
from pathlib import Path

# A folder may use itself and the rows above it, but no other folder in its own row.
ROWS = [
    ["base"],
    ["text", "labels", "store"],
    ["chain", "optim", "corpus"],
    ["features", "eval", "mrf"],
    ["loglinear", "hmm"],
    ["tagger"],
    ["segment", "speech", "interop"],
    ["catalog", "report"],
    ["cli"],
]
ROW_OF = {folder: row for row, folders in enumerate(ROWS) for folder in folders}

# Highway's kernel files also name themselves in a macro, to be included once per target.
INCLUDE = re.compile(r'\s*#\s*(?:include|define\s+HWY_TARGET_INCLUDE)\s*([<"])([^>"]+)')
STANDARD_HEADER = re.compile(r"[a-z_]+")


def objection(folder: str, header: str, *, quoted: bool, public: bool) -> str | None:
    """Why a file in `folder` may not include `header`, or None if it may."""
    if public and not header.startswith("markova/"):
        if quoted or not STANDARD_HEADER.fullmatch(header):
            return "a public header may include only public and standard headers"
        return None
    if ".." in header.split("/") or (quoted and "/" not in header):
        return 'write the path in full, as "folder/name.hpp" or "markova/folder/name.hpp"'
    used = header.removeprefix("markova/").split("/")[0]
    if used not in ROW_OF:
        return (
            f"{used} is not one of the ordered folders" if header.startswith("markova/") else None
        )
    if used != folder and ROW_OF[used] >= ROW_OF[folder]:
        return f"{folder} may use only the rows above it, and {used} is not in one"
    return None


def violations(root: Path) -> Iterator[str]:
    for tree, public in ((root / "include/markova", True), (root / "src", False)):
        for path in sorted(tree.rglob("*.[ch]*")):
            name, folder = path.relative_to(root), path.relative_to(tree).parts[0]
            if folder not in ROW_OF:
                yield f"{name}: not in one of the ordered folders"
                continue
            for number, line in enumerate(path.read_text(encoding="utf-8").splitlines(), 1):
                if match := INCLUDE.match(line):
                    bracket, header = match.groups()
                    if why := objection(folder, header, quoted=bracket == '"', public=public):
                        yield f"{name}:{number}: {header}: {why}"


def main() -> None:
    root = Path(sys.argv[1]) if len(sys.argv) > 1 else Path(__file__).resolve().parents[1]
    if found := list(violations(root)):
        sys.exit("\n".join(found))


if __name__ == "__main__":
    main()
