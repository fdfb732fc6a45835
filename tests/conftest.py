import os
import random
import subprocess
from pathlib import Path

import pytest

ROOT = Path(__file__).resolve().parents[1]


@pytest.fixture(scope="session")
def program():
    return os.environ.get("MARKOVA", str(ROOT / "build/release/markova"))


@pytest.fixture
def cli(program, tmp_path, monkeypatch):
    """Runs the program in an empty folder. Returns its output or, if it `fails`, its message."""
    monkeypatch.chdir(tmp_path)

    def run(*arguments, text="", fails=False):
        done = subprocess.run(
            [program, *map(str, arguments)], input=text, capture_output=True, encoding="utf-8"
        )
        assert done.returncode in ((1, 2) if fails else (0,)), done.stderr
        return done.stderr if fails else done.stdout

    return run


@pytest.fixture(scope="session")
def shared():
    """Public corpora may not be redistributed, so they lie beside the checkout, if anywhere."""
    folder = ROOT.parent / "shared"
    if not (folder / "data").is_dir():
        pytest.skip(f"{folder} is absent")
    return folder


@pytest.fixture(scope="session")
def corpus():
    """Makes sentences with two kinds of entity, which their words and neighbours give away."""

    def make(count, seed=0):
        draw = random.Random(seed)
        X, y = [], []
        for _ in range(count):
            words, labels = [], []
            for _ in range(draw.randint(1, 4)):
                kind, cue = draw.choice([("PER", "met"), ("LOC", "in")])
                length = draw.randint(0, 2)
                words += [f"w{draw.randrange(30)}", cue if draw.random() < 0.9 else "and"]
                words += [
                    f"{draw.choice([kind[0], 'N'])}{draw.randrange(40)}" for _ in range(length)
                ]
                labels += ["O", "O", *[f"B-{kind}", f"I-{kind}"][:length]]
            X.append(words)
            y.append(labels)
        return X, y

    return make


@pytest.fixture
def files(cli, corpus):
    """train.txt, test.txt and t.tpl in the program's folder."""
    for name, count, seed in (("train.txt", 400, 0), ("test.txt", 100, 1)):
        sentences = (
            "".join(f"{w} {label}\n" for w, label in zip(*pair, strict=True))
            for pair in zip(*corpus(count, seed), strict=True)
        )
        Path(name).write_text("\n".join(sentences))
    Path("t.tpl").write_text("U0:%x[0,0]\nU1:%x[-1,0]\nU2:%x[0,0|prefix 1]\nB\n")
