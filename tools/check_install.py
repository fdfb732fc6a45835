"""Installs the package into a clean environment and runs the main job there.

check_install.py [wheel] [sdist] [git] [installed]

`installed` tries the package that this Python already has.
"""

import os
import re
import subprocess
import sys
import sysconfig
import tempfile
import venv
from pathlib import Path

ROOT = Path(__file__).resolve().parents[1]
SYSTEM = re.compile(r"ld-linux|lib(c|m|z|dl|rt|pthread|gcc_s|stdc\+\+)\.so")
JOB = """
import markova, sys, wave
X, y = markova.read("train.txt")
markova.CRF(task="pos").fit(X, y).save("模型.model")
assert markova.load("program.model").predict(X) == y
assert markova.chain.log_partition([[0.0]], [[0.0]]) == 0
assert markova.Segmenter().pos("北京") == [("北京", "ns")]
assert "sklearn" not in sys.modules
with wave.open("声音.wav", "wb") as sound:
    sound.setparams((1, 2, 8000, 0, "NONE", ""))
    sound.writeframes(bytes(range(256)) * 10)
assert markova.speech.mfcc("声音.wav").size > 0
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
        done = subprocess.run(
            command, cwd=folder, env=environment, check=True, stdout=subprocess.PIPE
        )
        return done.stdout.decode()

    home = Path(sys.prefix) if route == "installed" else folder / "environment"
    paths = sysconfig.get_paths("venv", {"base": home, "platbase": home})
    scripts, package = Path(paths["scripts"]), Path(paths["platlib"], "markova")
    if route != "installed":
        venv.create(home, with_pip=True)
        run(scripts / "pip", "install", "--quiet", source_of(route, folder))
    program = scripts / "markova"
    assert (package / "_core.pyi").exists()
    if sys.platform == "linux":
        for binary in (program, next(package.glob("_core*.so"))):
            for line in run("ldd", binary).splitlines():
                if "=>" in line and not SYSTEM.match(line.strip()):
                    assert str(home) in line, f"{binary.name} needs a library from outside: {line}"

    (folder / "train.txt").write_text("the DET\ndog NOUN\n\nbirds NOUN\nsing VERB\n\n" * 9)
    run(program, "train", "train.txt", "-o", "program.model", "--quiet")
    run(scripts / "python", "-c", JOB)
    assert "100.00" in run(program, "eval", "train.txt", "-m", "模型.model")
    (folder / "text.txt").write_text("我们喜欢书", encoding="gb18030")
    assert run(program, "segment", "text.txt", "--encoding", "GB18030") == "我们 喜欢 书\n"
    print(f"{route}: installs and runs")


if __name__ == "__main__":
    for name in sys.argv[1:]:
        with tempfile.TemporaryDirectory() as scratch:
            check(name, Path(scratch).resolve())
