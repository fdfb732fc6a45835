"""Run by test_scale.py on two ranks. The last fit fails on one, which must end both."""

import markova
import numpy as np
from mpi4py import MPI

comm = MPI.COMM_WORLD
random = np.random.default_rng(0)
# Only the second half has the label C, and partial labels.
y = [list(random.choice(list("AB" if s < 60 else "CBA"), 6)) for s in range(120)]
X = [[{"w": f"{label}{random.integers(9)}", "x": random.normal()} for label in row] for row in y]
partial = [*y[:100], *([{"B", "C"}, None, *row[2:]] for row in y[100:])]
own = slice(60 * comm.rank, 60 * comm.rank + 60)
for labels in (y, partial):
    one = markova.CRF(threads=1).fit(X, labels)
    many = markova.CRF(threads=1).fit(X[own], labels[own], comm=comm)
    assert np.isclose(many.summary_["objective"], one.summary_["objective"], rtol=1e-4)
    assert many.predict(X) == one.predict(X)
    assert len(set(comm.allgather(many.to_bytes()))) == 1

words = [["北京", "大学", "在", "北京"], ["上海", "很", "大"]][comm.rank]
marks = [mark for word in words for mark in ("BE" if len(word) == 2 else "S")]
cutter = markova.CRF(task="segment").fit([list("".join(words))] * 30, [marks] * 30, comm=comm)
assert len(set(comm.allgather(cutter.to_bytes()))) == 1
assert cutter.predict_single(list("上海很大")) == list("BESS")

rows = random.normal(np.repeat(random.choice([0, 5], 120), 10))[:, None]
symbols = (rows > 2.5) + (np.arange(1200) > 1190)[:, None] * 2  # The first rank sees fewer.
for family, frames in ((markova.hmm.GaussianHMM, rows), (markova.hmm.CategoricalHMM, symbols)):
    one = family(2, n_iter=20).fit(frames, [600, 600])
    many = family(2, n_iter=20).fit(frames[600 * comm.rank :][:600], comm=comm)
    assert np.allclose(many.transmat_, one.transmat_)

print("agreed", flush=True)
comm.Barrier()
markova.CRF().fit(X, y[:-1] if comm.rank == 1 else y, comm=comm)
