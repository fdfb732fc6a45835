"""The CRF layer in compiled, exported and ONNX graphs, and in the examples (F46)."""

import math
import os
import re
import runpy
import sys
from pathlib import Path

import pytest

torch = pytest.importorskip("torch")
from markova.torch import CRF, IGNORED  # noqa: E402

EXAMPLES = Path(__file__).resolve().parents[2] / "examples"
FULL = os.environ.get("MARKOVA_FULL_TESTS") == "1"
slow = pytest.mark.skipif(not FULL, reason="set MARKOVA_FULL_TESTS=1")


class Decoder(torch.nn.Module):
    def __init__(self, batch_first=True):
        super().__init__()
        torch.manual_seed(0)
        self.crf = CRF(5, batch_first, labels=["O", "B-X", "I-X", "B-Y", "I-Y"], scheme="bio")
        for parameter in self.parameters():
            torch.nn.init.normal_(parameter)

    def forward(self, emissions, mask=None, transitions=None):
        return self.crf.decode_padded(emissions, mask, transitions=transitions)


def inputs(*shape):
    mask = torch.rand(shape) < 0.7
    mask[1:2] = False
    emissions = torch.randn(*shape, 5).masked_fill(~mask[..., None], math.nan)
    return emissions, mask, torch.randn(*shape, 5, 5)


@pytest.mark.parametrize("backend", ["aot_eager", pytest.param("inductor", marks=slow)])
def test_compiles_without_a_break_and_once_for_all_shapes(backend):
    model = Decoder(batch_first=False)

    def step(emissions, mask, extra, tags):
        loss = -model.crf(emissions, tags, mask, "token_mean", transitions=extra)
        loss += (
            model.crf(emissions, tags, mask, "mean") + model.crf.marginals(emissions, mask).std()
        )
        return loss, model(emissions, mask)

    compiled = torch.compile(step, backend=backend, fullgraph=True, dynamic=True)
    for shape, stance in ((8, 3), "default"), ((20, 4), "fail_on_recompile"):
        emissions, mask, extra = inputs(*shape)
        leaves = [emissions.requires_grad_(), extra.requires_grad_(), *model.parameters()]
        tags, results = torch.randint(-1, 2, shape), []
        for function in (step, compiled):
            with torch.compiler.set_stance(stance):
                loss, paths = function(emissions, mask, extra, tags)
            results.append([loss, paths, *torch.autograd.grad(loss, leaves)])
        torch.testing.assert_close(*results)


@slow
@pytest.mark.parametrize(
    ("name", "more"),
    [("sums", (torch.ones(3, 4).long(), False, True)), ("marginals", ()), ("decode", ())],
)
def test_the_operators_pass_torchs_own_checks(name, more):
    shapes = (3, 4, 2), (2, 2), (2,), (2,), (3, 4, 2, 2)
    scores = [torch.randn(shape, requires_grad=True) for shape in shapes]
    torch.library.opcheck(getattr(torch.ops.markova, name), (*scores, None, None, *more))


@pytest.mark.filterwarnings("ignore")
def test_tracing_and_export_do_not_freeze_the_paths():
    model = Decoder()
    traced, other = torch.jit.trace(model, inputs(3, 8)), inputs(4, 20)
    assert traced(*other).equal(model(*other))
    shapes = [dict.fromkeys((0, 1), torch.export.Dim.DYNAMIC)] * 3
    exported = torch.export.export(model, inputs(3, 8), dynamic_shapes=shapes).module()
    assert exported(*other).equal(model(*other))
    with pytest.raises(ValueError, match="dynamo=True"):
        torch.onnx.export(model, other, os.devnull, dynamo=False)


@pytest.mark.filterwarnings("ignore")
@pytest.mark.parametrize(
    ("count", "batch_first"),
    [(2, True), pytest.param(1, False, marks=slow), pytest.param(3, False, marks=slow)],
)
def test_onnx_has_dynamic_batch_and_length(count, batch_first, tmp_path):
    runtime = pytest.importorskip("onnxruntime")
    model, path = Decoder(batch_first).eval(), tmp_path / "decoder.onnx"
    shapes = [{0: "first", 1: "second"}] * count
    torch.onnx.export(model, inputs(3, 8)[:count], path, dynamic_shapes=shapes, verbose=False)
    session = runtime.InferenceSession(path)

    def run(tensors):
        feed = {i.name: t.numpy() for i, t in zip(session.get_inputs(), tensors, strict=True)}
        return torch.from_numpy(session.run(None, feed)[0])

    for shape in (5, 20), (1, 1), (2, 300), (3, 2):
        tensors = inputs(*shape)[:count] if count > 1 else [torch.randn(*shape, 5)]
        assert run(tensors).equal(model(*tensors))
    for value in (math.nan, math.inf, -math.inf):
        tensors = [torch.zeros(4, 4, 5), torch.ones(4, 4).bool(), torch.zeros(4, 4, 5, 5)][:count]
        tensors[0][2, 2, slice(None) if value < 0 else 3] = value
        rows = run(tensors) if batch_first else run(tensors).T
        assert rows.eq(IGNORED).sum(1).tolist() == [0, 0, 4, 0]


@pytest.fixture
def example(monkeypatch, capsys):
    def run(name, *arguments):
        monkeypatch.setattr(sys, "argv", [name, *map(str, arguments)])
        runpy.run_path(str(EXAMPLES / name), run_name="__main__")
        return capsys.readouterr().out

    threads = torch.get_num_threads()
    torch.set_num_threads(1)  # On a busy machine, torch's threads spin waiting for each other.
    yield run
    torch.set_num_threads(threads)


def f1_without_ill_formed_spans(output):
    return float(re.search(r"BiLSTM-CRF: test F1 (\S+), 0 ill-formed", output)[1])


def test_the_bilstm_example_learns(example, files):
    output = example(
        "bilstm_crf.py", "train.txt", "test.txt", "test.txt", "--scheme=bio", "--epochs=5"
    )
    assert f1_without_ill_formed_spans(output) > 90


@slow
def test_the_bilstm_example_on_resume_ner(example, shared):
    names = "train.char.bmes.gz", "dev.char.bmes", "test.char.bmes"
    output = example(
        "bilstm_crf.py", *(shared / "data/resume_ner" / n for n in names), "--scheme=bmes"
    )
    assert f1_without_ill_formed_spans(output) >= 92
