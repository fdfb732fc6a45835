"""Installs the package into a clean environment and runs the main job there.

check_install.py [wheel] [sdist] [git]
"""

import os
import subprocess
import sys
import tempfile
import venv
from pathlib import Path

ROOT = Path(__file__).resolve().parents[1]
SYSTEM = ("ld-linux", "libc.", "libm.", "libz.", "libgcc_s", "libstdc++")
JOB = """
import markova, sys
X, y = markova.read("train.txt")
markova.CRF(task="pos").fit(X, y).save("python.model")
assert markova.load("program.model").predict(X) == y
assert markova.chain.log_partition([[0.0]], [[0.0]]) == 0
assert markova.Segmenter().pos("北京") == [("北京", "ns")]
assert "sklearn" not in sys.modules
"""


def source_of(route: str, folder: Path) -> str:
    if route == "git":
        return f"git+{ROOT.as_uri()}"
    # With the compiler's name and the headers of the development build, ccache has every object.
    build = [sys.executable, "-m", "build", "--quiet", "--no-isolation", f"--{route}"]
    compilers = {"CC": "cc", "CXX": "c++"}
    subprocess.run([*build, "--outdir", folder, ROOT], env=compilers | os.environ, check=True)
    return str(next(folder.glob("markova-*")))


def check(route: str, folder: Path) -> None:
    def run(*command: str | Path) -> str:
        environment = {name: value for name, value in os.environ.items() if name != "PYTHONPATH"}
        return subprocess.run(
            command, cwd=folder, env=environment, check=True, stdout=subprocess.PIPE, text=True
        ).stdout

    home = folder / "environment"
    venv.create(home, with_pip=True)
    run(home / "bin/pip", "install", "--quiet", source_of(route, folder))
    program, extension = home / "bin/markova", next(home.rglob("markova/_core*.so"))
    assert (extension.parent / "_core.pyi").exists()
    for binary in (program, extension):
        for line in run("ldd", binary).splitlines():
            if "=>" in line and not line.strip().startswith(SYSTEM):
                assert str(home) in line, f"{binary.name} needs a library from outside: {line}"

    (folder / "train.txt").write_text("the DET\ndog NOUN\n\nbirds NOUN\nsing VERB\n\n" * 9)
    run(program, "train", "train.txt", "-o", "program.model", "--quiet")
    run(home / "bin/python", "-c", JOB)
    assert "100.00" in run(program, "eval", "train.txt", "-m", "python.model")
    (folder / "text.txt").write_text("我们喜欢书", encoding="utf-8")
    assert run(program, "segment", "text.txt") == "我们 喜欢 书\n"
    print(f"{route}: installs and runs")


if __name__ == "__main__":
    for name in sys.argv[1:]:
        with tempfile.TemporaryDirectory() as scratch:
            check(name, Path(scratch).resolve())
