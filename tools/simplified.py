"""Writes src/text/simplified.inc from Unihan: simplified.py FOLDER > src/text/simplified.inc.

FOLDER has Unihan's .txt.bz2 files, as Debian's unicode-data does. Models depend on the table, so
it stays at Unicode 15.0.
"""

import bz2
import sys
from pathlib import Path

EVERYDAY = 3500  # The first level of the Table of General Standard Chinese Characters.


def field(path: Path, name: str) -> dict[str, list[str]]:
    with bz2.open(path, "rt", encoding="utf-8") as lines:
        rows = [line.split() for line in lines if line.startswith("U+")]
    return {row[0]: row[2:] for row in rows if row[1] == name}


def is_unified(code: str) -> bool:
    return 0x3400 <= int(code[2:], 16) <= 0x9FFF


def main(folder: Path) -> None:
    standard = field(folder / "Unihan_OtherMappings.txt.bz2", "kTGH")
    everyday = {code for code, (place,) in standard.items() if int(place[5:]) <= EVERYDAY}
    pairs: dict[str, str] = {}
    for name in ("kSimplifiedVariant", "kZVariant", "kSemanticVariant"):
        # Other variants are looser, and so count only from a rare character to an everyday one.
        kept, wanted = (everyday, standard) if name[1:3] == "Si" else (standard, everyday)
        for code, variants in field(folder / "Unihan_Variants.txt.bz2", name).items():
            others = (pairs.get(other, other) for other in (v.split("<")[0] for v in variants))
            simple = [other for other in others if other != code and other in wanted]
            if simple and code not in kept and is_unified(code) and is_unified(simple[0]):
                pairs.setdefault(code, simple[0])
    codes = (code for old, new in sorted(pairs.items()) for code in (old, pairs.get(new, new)))
    text = "".join(chr(int(code[2:], 16)) for code in codes)
    print("// Traditional characters, ascending, each followed by its simplified form. Made by")
    print("// tools/simplified.py from Unihan 15.0 (Copyright Unicode, Inc.; Unicode licence).")
    for start in range(0, len(text), 48):
        print(f'u"{text[start : start + 48]}"')


if __name__ == "__main__":
    main(Path(sys.argv[1]))
