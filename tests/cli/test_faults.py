"""What goes wrong around the program loses nothing, and each limit is a quick refusal."""

import os
import resource
import signal
import struct
import subprocess
import sys
import time
from pathlib import Path

import pytest

pytestmark = pytest.mark.usefixtures("files")
TRAIN = ["train", "train.txt", "-t", "t.tpl", "-q", "-o"]


def test_a_kill_during_a_save_leaves_the_old_model_or_the_new(cli, program):
    Path("wide.txt").write_text("".join(f"w{k} L{k % 9}\n\n" for k in range(30_000)))
    cli("train", "wide.txt", "--model", "naive-bayes", "-o", "wide")
    cli("convert", "wide", "new", "--model", "crf")
    old, new = b"old", Path("new").read_bytes()
    for delay in range(12):
        Path("m").write_bytes(old)
        with subprocess.Popen([program, "convert", "wide", "m", "--model", "crf"]) as process:
            while process.poll() is None and not any(Path().glob(".markova-*")):
                pass
            time.sleep(delay / 2000)
            process.kill()
        assert Path("m").read_bytes() in (old, new)
        for stray in Path().glob(".markova-*"):
            stray.unlink()


def test_a_full_disk_keeps_the_old_model(cli, program):
    def fill_up():
        signal.signal(signal.SIGXFSZ, signal.SIG_IGN)
        resource.setrlimit(resource.RLIMIT_FSIZE, (1000, 1000))

    Path("m").write_text("old")
    before = set(Path().iterdir())
    done = subprocess.run(
        [program, *TRAIN, "m"], preexec_fn=fill_up, restore_signals=False, capture_output=True
    )
    assert done.returncode == 1 and b"cannot write m" in done.stderr
    assert Path("m").read_text() == "old" and set(Path().iterdir()) == before
    cli(*TRAIN, "m")
    with Path("/dev/full").open("w") as full:
        done = subprocess.run(
            [program, "tag", "test.txt", "-m", "m"], stdout=full, stderr=subprocess.PIPE
        )
    assert done.returncode == 1 and b"No space left" in done.stderr


@pytest.mark.parametrize("command", [["tag", "-m", "m"], ["segment"]])
def test_a_closed_pipe_ends_the_program_quietly(cli, program, command):
    cli(*TRAIN, "m")
    reading, writing = os.pipe()
    os.close(reading)
    done = subprocess.run([program, *command, "test.txt"], stdout=writing, stderr=subprocess.PIPE)
    os.close(writing)
    assert (done.returncode, done.stderr) == (-signal.SIGPIPE, b"")


def test_training_goes_on_when_nobody_reads_its_progress(program):
    reading, writing = os.pipe()
    os.close(reading)
    done = subprocess.run([program, "train", "train.txt", "-o", "m"], stderr=writing)
    os.close(writing)
    assert done.returncode == 0 and Path("m").exists()


def test_a_model_in_use_can_be_retrained(cli, program):
    Path("wide.txt").write_text("".join(f"w{k} A\n\n" for k in range(60_000)) + "x B\n")
    cli("train", "wide.txt", "--model", "naive-bayes", "-o", "m")
    assert Path("m").stat().st_size > 4 << 20  # So it is mapped.
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "text": True}
    with subprocess.Popen([program, "tag", "-m", "m", "--output", "labels"], **pipes) as process:
        print("w1\n", file=process.stdin, flush=True)
        assert process.stdout.readline() == "A\n"
        cli(*TRAIN, "m")
        print("w59999\n", file=process.stdin, flush=True)
        assert process.stdout.readline() + process.stdout.readline() == "\nA\n"


def test_gold_labels_make_no_difference_to_tagging(cli):
    cli(*TRAIN, "m")
    bare = "".join(
        line.partition(" ")[0] + "\n" for line in Path("test.txt").read_text().split("\n")
    )
    tag = ["tag", "-m", "m", "--output", "labels"]
    assert cli(*tag, text=bare) == cli(*tag, "test.txt")


def network(variables, states=2, scopes="0"):
    """A command that writes the network `n`."""
    return f"echo MARKOV {variables} $(yes {states} | head -{variables}) {scopes} > n; "


def one_table(variables):
    return network(variables, 1, f"1 {variables} $(seq 0 {variables - 1}) 1 1")


def recording(samples=8000, rate=8000, name="r"):
    """A command that writes noise as a Sun audio file, a list that names it, and a lexicon."""
    header = b".snd" + struct.pack(">5I", 24, 2 * samples, 3, rate, 1)
    escaped = "".join(f"\\{byte:03o}" for byte in header)
    return (
        f"(printf '{escaped}'; seq {samples} | head -c {2 * samples}) > {name}; "
        f"echo {name} w0 >> list; echo w0 a b c d > lexicon; "
    )


SPEECH = "$M speech train list --lexicon lexicon -q --mixtures "
PAIRS = '1770 $(for a in $(seq 0 59); do seq -f "2 $a %g" $((a + 1)) 59; done)'
LIMITS = {
    "labels": ("seq 10001 | sed 's/.*/w L&/' | $M train -o x", "10000 labels"),
    "states": ("seq 50 | $M hmm fit - --states 10001 -o x", "10000|10,000"),
    "line": ("head -c 300M /dev/zero | tr '\\0' a | $M tag -m m", "256 MiB"),
    "offset": ("echo 'U:%x[1001,0]' > far.tpl; $M train train.txt -t far.tpl -o x", "1000 rows"),
    "best paths": ("$M tag test.txt -m m --nbest 100001", "100000"),
    "exhaustive": ("seq 40 | $M tag -m m --decoder exhaustive", "10^8"),
    "fields": (
        "seq 13 | sed 's/.*/w& L&/' | tee f | $M train -q -o y; "
        "$M tag f -m y --once '*' --marginals",
        "12",
    ),
    "weights": (
        "seq 200000 | awk '{print \"w\" $1, $1 % 5000}' | $M train -o x --all-possible-states",
        "pairing",
    ),
    "entry": (
        "head -c 1001 /dev/zero | tr '\\0' a > d; echo a | $M segment --dict d",
        "1,000 characters",
    ),
    "nesting": ("head -c 1M /dev/zero | tr '\\0' '[' | $M train --format jsonl -o x", "64 deep"),
    "variable": ("echo MARKOV 1 99999999999 0 > n; $M mrf infer n", "n:1"),
    "table": ("echo MARKOV 2 9000000 9000000 1 2 0 1 81000000000000 1 > n; $M mrf infer n", "n:1"),
    "scope": (one_table(65) + "$M mrf infer n", "the most is 64"),
    "score": ("$P -c 'from markova import mrf; mrf.Field({0: 1}, scores={0: [2e100]})'", "1e100"),
    "cliques": (one_table(64) + "$M mrf cliques n --all", "more than 10000000 vertices"),
    "independences": (network(5000) + "$M mrf independences n", "more than 10000000 vertices"),
    "global": (network(21) + "$M mrf independences n --property global", "up to 20 vertices"),
    "check": (network(15) + "$M mrf check n --graph n", "2^28"),
    "width": (
        network(60, 2, PAIRS + " $(yes 4 1 2 2 1 | head -1770)") + "$M mrf infer n",
        "loopy",
    ),
    "assignments": (network(3) + "$M mrf sample n -n 1000000000000", "GB of memory"),
    "value": ("printf '1\\n2e150\\n0\\n' | $M hmm fit -k 2 -o x", "input:2: 2e+150 is beyond"),
    "transitions": ("echo 1 3 2 | $M hmm fit -k 10000 -o x", "GB of memory"),
    "sample": (
        "echo 1 3 2 | $M hmm fit -k 1 -q -o y; $M hmm sample -m y -n 1000000000000",
        "GB of memory",
    ),
    "mixtures": (recording() + SPEECH + "1025 -o x", "1,024 mixtures"),
    "rate": (recording(rate=3000) + SPEECH + "1 -o x", "4 to 400 kHz"),
    "rates": (recording() + recording(rate=9000, name="s") + SPEECH + "1 -o x", "9000 Hz"),
    "duration": (recording(900) + SPEECH + "1 -o x", "30 ms"),
    "vocabulary": (
        recording() + "seq -f 'w%g a b c d' 100000 >> lexicon; " + SPEECH + "1 -o y; "
        "$M speech recognize r -m y",
        "10,000 states",
    ),
    "alignment": (
        recording() + SPEECH + "1 -o y; " + recording(4_000_000) + "$M speech align r -m y "
        "$(yes w0 | head -600)",
        "so long a recording",
    ),
    "layer": ("$P -c 'import markova.torch; markova.torch.CRF(10001)'", "1 to 10000"),
}


@pytest.mark.parametrize("limit", LIMITS)
def test_a_limit_is_refused_within_a_gigabyte_and_some_seconds(cli, program, limit):
    if Path(program).parent.name in ("sanitizers", "races"):
        pytest.skip("the sanitizers reserve terabytes of addresses, so there can be no cap")
    cli(*TRAIN, "m")
    script, message = LIMITS[limit]
    # Torch maps gigabytes of libraries.
    cap = f"ulimit {'-d' if limit == 'layer' else '-v'} 1500000 -t 20;"
    done = subprocess.run(
        ["bash", "-c", cap + script],
        env=os.environ | {"M": program, "P": sys.executable, "OPENBLAS_NUM_THREADS": "1"},
        capture_output=True,
        text=True,
    )
    assert done.returncode in (1, 2) and any(part in done.stderr for part in message.split("|")), (
        done.stderr
    )
    assert not Path("x").exists()
