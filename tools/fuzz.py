"""Runs each fuzz target for some seconds: fuzz.py PROGRAM SECONDS [TARGET...].

Its inputs are kept beside the program. What it finds goes into tests/fuzz/inputs, to be mended.
"""

import gzip
import os
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

ROOT = Path(__file__).resolve().parents[1]
# A first byte of @ chooses the usual options.
SEEDS = {
    "columns": ["@-DOCSTART- O\n\nAda\tB-PER\r\nNew York\tO\n", '@word,tag\n",",A\nb,B|C\n'],
    "conllu": ["@# a\n1-2\tx" + "\t_" * 8 + "\n1\tAda\t_\tPROPN" + "\t_" * 6 + "\n\n"],
    "crfsuite": ["@@weight:2\nA\tw=9\\:45\tlength:0.3\n\nB\tx\n"],
    "segmented": ["@甲乙 丙　丁\n\n戊\n"],
    "word-tag": ["D19980101-01-001-001/m [甲/n 乙/n]nt 丙/v [/w\n"],
    "jsonl": [
        '@{"tokens": ["a", "b"], "labels": [1, null], "weight": 2}\n',
        '@{"words": [{"a": 1.5, "b": "c", "d": true}], "tags": ["A"]}\n{"tokens": [["a", "b"]]}\n',
    ],
    "templates": [
        'U0:%x[-1,0|lower|suffix 2]/%x[@1,1]%first\nB\nB1:%x[0,2|test "^\\d+\\""]\n',
        '# a\nU:%x[0,0|mask|begins "list"]%x[1,0|in "list"]%x[0,0|fold|repeats]\n',
        'u:%X[-1,0]/%t[0,0,"^\\u\\l*$"]\n*:%m[@1,0,".?.$"] # a\nb\n',
    ],
    "dictionary": [
        "@云枢 3 nz\nNova Pad 3\t\n北京 0\n\f云枢Nova Pad 3北京 http://a.b/(c) 1,234.5% a@b.c 🇨🇳"
    ],
    "series": ["@Title\n\nid;x\na;1,5\na;NA\nb;2\n", "Da b c\nd e\n", 'Iid,x\n"a",1e3\n'],
    "lexicon": [";;; a\nup AH P\nup(2) UH P\n"],
    "uai": [
        "0MARKOV\n2\n2 2\n1\n2 0 1\n4\n1 2 3 4e-2\n",
        "12 0 1 1 2",
        "2MAR\n1 2 0.5 0.5\n-BEGIN-\n1 2 1 0\n",
    ],
    "gzip": ["0Ada B-PER\n"],
    "checkpoint": ["\x02" + "\0" * 40],
    "model": [],
    "crfsuite-model": [],
    "crfpp-model": [],
    "crfpp-text": [],
    "wapiti-model": [
        "#mdl#2#2\n#rdr#2/0/0\n9:u:%x[0,0],\n1:b,\n#qrk#2\n1:A,\n1:B,\n"
        "#qrk#2\n5:u:Ada,\n1:b,\n1=0x1p+1\n4=-1.5\n"
    ],
}


def fuzz(program: Path, target: str, seconds: int) -> bool:
    inputs, findings = program.parent / "inputs" / target, ROOT / "tests/fuzz/inputs" / target
    inputs.mkdir(parents=True, exist_ok=True)
    findings.mkdir(parents=True, exist_ok=True)
    pattern = "python/models/*.model" if target == "model" else f"fuzz/inputs/{target}/*"
    files = (ROOT / "tests").glob(pattern)
    seeds = [*(text.encode() for text in SEEDS[target]), *(path.read_bytes() for path in files)]
    for number, seed in enumerate(seeds):
        plain = gzip.decompress(seed) if seed.startswith(b"\x1f\x8b") else seed
        (inputs / f"seed-{number}").write_bytes(plain)
    limits = [f"-max_total_time={seconds}", "-timeout=300", "-rss_limit_mb=2048"]
    with (program.parent / f"{target}.log").open("w") as log:
        done = subprocess.run(
            [program, inputs, *limits, f"-artifact_prefix={findings}/"],
            env=os.environ | {"MARKOVA_FUZZ": target},
            stderr=log,
        )
    print(target, "is clean" if done.returncode == 0 else f"fails: see {log.name}", flush=True)
    return done.returncode == 0


if __name__ == "__main__":
    path, duration, *chosen = sys.argv[1:]
    with ThreadPoolExecutor(os.cpu_count()) as pool:
        clean = list(pool.map(lambda name: fuzz(Path(path), name, int(duration)), chosen or SEEDS))
    sys.exit(not all(clean))
