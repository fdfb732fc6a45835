"""Limits on memory, checkpoints, ranks and streams, against plain runs and closed forms."""

import json
import math
import os
import shutil
import signal
import subprocess
import sys
import time
from pathlib import Path

import numpy as np
import pytest

from bench import namespaces, process, synthetic

full = pytest.mark.skipif(not os.environ.get("MARKOVA_FULL_TESTS"), reason="slow")
TEMPLATES = "U0:%x[-1,0]\nU1:%x[0,0]\nU2:%x[1,0]\nU3:%x[-1,0]/%x[0,0]\nU4:%x[0,0]/%x[1,0]\nB\n"
TRAIN = ["train", "data", "-t", "seg.tpl", "--threads", "1"]
SAVING = ["--checkpoint", "saved", "--checkpoint-every", "0"]


@pytest.fixture
def data(cli):
    synthetic.write_columns(Path("data"), 30_000, length=20)
    Path("seg.tpl").write_text(TEMPLATES)


@pytest.fixture
def mpirun(program):
    if not shutil.which("mpirun") or not Path(program).with_name("libmarkova_mpi.so").exists():
        pytest.skip("needs a build with Open MPI")
    return lambda ranks, *words: [*namespaces.on_loopback(ranks), *map(str, words)]


def run(command):
    return subprocess.run(command, capture_output=True, text=True, timeout=120)


def summary_of(command):
    done = run([*command, "--json"])
    assert done.returncode == 0, done.stderr
    return json.loads(done.stdout)


def started(command):
    """Returns once there is a checkpoint."""
    job = subprocess.Popen(command, stderr=subprocess.PIPE, text=True)
    while not Path("saved").exists():
        assert job.poll() is None, job.stderr.read()
        time.sleep(0.001)
    return job


@pytest.mark.parametrize("more", [[], ["-a", "lbfgs", "--max-iterations", 9]])
def test_a_limit_with_room_to_spare_changes_nothing(cli, data, more):
    Path("seg.tpl").write_text(TEMPLATES + "B1:%x[0,0]\n")
    train = [*TRAIN[:-1], 2, *more]
    cli(*train, "-o", "plain")
    cli(*train, "-o", "limited", "--memory", "1GiB")
    assert Path("plain").read_bytes() == Path("limited").read_bytes()


def test_a_need_beyond_the_limit_is_refused_with_an_estimate_that_suffices(cli, data):
    assert "such as 500M" in cli(*TRAIN, "-o", "m", "--memory", "lots", fails=True)
    assert "read so far" in cli(*TRAIN, "-o", "m", "--memory", "31M", fails=True)
    hungry = [*TRAIN, "-o", "m", "--all-possible-states", "--c2", 0, "--max-iterations", 3]
    message = cli(*hungry, "-a", "lbfgs", "--memory", "44M", fails=True)
    assert "iteration" not in message and not Path("m").exists()
    need = int(message.split("needs about ")[1].split()[0])
    cli(*hungry, "-a", "lbfgs", "--memory", f"{need}M")
    cli(*hungry, "--memory", f"{need - 1}M")  # Left to choose, it keeps fewer past steps.
    assert b'"num_memories":4' in Path("m").read_bytes()


def test_data_beyond_the_limit_trains_within_it(cli, program):
    if not shutil.which("time") or "sanitizers" in program:
        pytest.skip("needs GNU time, and a plain build")
    synthetic.write_columns(Path("data"), 700_000)
    Path("seg.tpl").write_text("".join(f"U{k}:%x[{k},0]\n" for k in range(-5, 6)) + "B\n")
    command = [program, *TRAIN, "-o", "m", "--json", "-q", "--c2", 20, "--tolerance", 1e-3]
    plain, limited = process.run(command), process.run([*command, "--memory", "60M"])
    assert limited.megabytes < 70 < 100 < plain.megabytes  # The program's own code is extra.
    objectives = [json.loads(done.output)["objective"] for done in (plain, limited)]
    assert objectives[1] == pytest.approx(objectives[0], rel=1e-3)


def test_a_killed_run_resumes_to_the_same_model(cli, data, program):
    train = [*TRAIN, "-a", "lbfgs", "--max-iterations", "40"]
    cli(*train, "-o", "plain")
    job = started([program, *train, "-o", "m", *SAVING])
    job.kill()
    job.communicate()
    kept = Path("saved").read_bytes()
    assert "other data, options" in cli(*train, "-o", "m", *SAVING, "--c2", 2, fails=True)
    Path("saved").write_bytes(kept[:-100])
    assert "damaged" in cli(*train, "-o", "m", *SAVING, fails=True)
    Path("saved").write_bytes(kept)
    assert "resuming after" in run([program, *train, "-o", "m", *SAVING[:2]]).stderr
    assert Path("m").read_bytes() == Path("plain").read_bytes()
    assert not list(Path().glob("saved*"))


def test_a_checkpoint_replaces_no_other_file(cli, data):
    assert "not a checkpoint" in cli(*TRAIN, "-o", "m", "--checkpoint", "data", fails=True)
    assert "another name" in cli(*TRAIN, "-o", "m", "--checkpoint", "./m", fails=True)
    assert "cannot write" in cli(*TRAIN, "-o", "m", "--checkpoint", "no/such", fails=True)


@pytest.mark.parametrize(
    ("ranks", "more"),
    [
        (2, ["--min-count", 2, "--dev", "data", "--memory", "1G"]),
        (2, ["-a", "lbfgs", "--model", "memm"]),
        pytest.param(4, [], marks=full),  # One has no data.
        pytest.param(3, ["--c1", 0.2, "--all-states-from", 3], marks=full),
        pytest.param(2, ["-a", "gis", "--model", "maxent", "--max-iterations", 5], marks=full),
    ],
)
def test_ranks_reach_the_objective_of_one_process(cli, data, program, mpirun, ranks, more):
    command = [program, *TRAIN, *map(str, more)]
    one = summary_of([*command, "-o", "one"])
    many = summary_of(mpirun(ranks, *command, "-o", "many"))
    assert many["objective"] == pytest.approx(one["objective"], rel=1e-4)
    assert all(many[key] == one[key] for key in ("features", "labels", "tokens", "sequences"))
    tags = [cli("tag", "data", "-m", m, "--output", "labels").split() for m in ("one", "many")]
    assert np.mean(np.equal(*tags)) > 0.995


def test_a_failed_rank_ends_the_job_and_leaves_a_checkpoint(cli, data, program, mpirun):
    command = mpirun(2, program, *TRAIN, "--tolerance", 1e-9, "--max-iterations", 25)
    summary_of([*command, "-o", "plain"])
    job = started([*command, "-o", "m", *SAVING])
    ranks = Path(f"/proc/{job.pid}/task/{job.pid}/children").read_text().split()
    os.kill(int(ranks[1]), signal.SIGKILL)
    assert "rank 1" in job.communicate(timeout=60)[1] and job.returncode != 0
    assert "resuming after" in run([*command, "-o", "m", *SAVING[:2]]).stderr
    assert Path("m").read_bytes() == Path("plain").read_bytes()
    assert not list(Path().glob("saved*"))


def test_a_fault_that_one_rank_finds_ends_all(cli, data, program, mpirun):
    with Path("data").open("a") as file:
        file.write("\none two three\n")
    done = run(mpirun(2, program, *TRAIN, "-o", "m"))
    assert done.returncode != 0 and " of 2: data:" in done.stderr and not Path("m").exists()


def test_without_mpi_ranks_refuse_to_train_apart(cli, data, program, monkeypatch):
    shutil.copy(program, "alone")
    monkeypatch.setenv("OMPI_COMM_WORLD_SIZE", "2")
    assert "built without MPI" in run(["./alone", *TRAIN, "-o", "m"]).stderr


@full
def test_ranks_in_separate_network_namespaces(cli, data, program, mpirun):
    if os.geteuid() != 0 or not shutil.which("ip"):
        pytest.skip("needs root and iproute2")
    one = summary_of([program, *TRAIN, "-o", "m"])
    with namespaces.hosts(4) as launch:
        many = summary_of(launch([program, *TRAIN, "-o", "m"]))
    assert many["objective"] == pytest.approx(one["objective"], rel=1e-4)


@pytest.mark.parametrize("emission", ["gaussian", pytest.param("categorical", marks=full)])
def test_baum_welch_on_ranks_takes_the_steps_of_one_process(cli, program, mpirun, emission):
    synthetic.write_series(Path("rows"), 3000, 100, 2 if emission == "gaussian" else 1, 3)
    cli("hmm", "fit", "rows", "-k", 3, "--emission", emission, "--max-iterations", 1, "-o", "start")
    fit = [program, "hmm", "fit", "rows", "--init", "start", "--max-iterations", "8", "-o", "m"]
    one, many = summary_of(fit), summary_of(mpirun(2, *fit))
    assert many["history"] == pytest.approx(one["history"], rel=1e-10)
    assert (many["rows"], many["sequences"], many["symbols"]) == (3000, 30, one["symbols"])


@pytest.mark.parametrize("stay", [0.5, 1.0])
def test_long_sequences_are_scored_in_pieces(cli, stay):
    """Both chains have a closed form. With `stay` 1, the state that underflows first wins."""
    Path("seed").write_text("x,y\na,A\na,A\na,A\nb,A\n\nb,B\nb,B\nb,B\na,B\n")
    fit = ["hmm", "fit", "seed", "--emission", "categorical", "--labels", "y", "-o", "m"]
    found = json.loads(cli(*fit, "--json", "--smoothing", 0 if stay == 1 else 1))["parameters"]
    emits = np.reshape(found["probabilities"], (2, 2))
    moves = np.reshape(found["transitions"], (2, 2))
    runs = [(70_000, 140_000), (3, 0), (40_000, 1), (0, 90_000)]

    def exact(a, b):
        if stay == 1:
            return np.logaddexp(*(math.log(0.5) + np.log(emits) @ [a, b]))
        chances, total = np.array([0.5, 0.5]), 0.0  # The start is the stationary distribution.
        for symbol, count in enumerate((a, b)):
            step = moves * emits[:, symbol]
            top = max(np.linalg.eigvals(step).real)
            chances = chances @ np.linalg.matrix_power(step / top, count)
            total += count * math.log(top)
        return total + math.log(chances.sum())

    text = "x\n" + "\n".join("a\n" * a + "b\n" * b for a, b in runs)
    scores = json.loads(cli("hmm", "score", "-m", "m", "--json", text=text))
    assert scores["log_likelihood"] == pytest.approx(sum(exact(*run) for run in runs), rel=1e-10)
    assert (scores["rows"], scores["sequences"]) == (sum(map(sum, runs)), 4)


def test_python_ranks_fit_one_model(cli, mpirun):
    pytest.importorskip("mpi4py")
    pytest.importorskip("markova._core")
    done = run(mpirun(2, sys.executable, Path(__file__).with_name("ranks_in_python.py")))
    assert done.stdout.count("agreed") == 2, done.stderr
    assert done.returncode != 0 and "rank 1 of 2 failed" in done.stderr
