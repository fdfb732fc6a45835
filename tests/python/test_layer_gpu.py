"""The Triton kernels against the core: on a GPU if there is one, else in Triton's interpreter.

For a GPU machine without the extension, save the core's answers with `python THIS_FILE ARRAYS`, and
there run `MARKOVA_LAYER_ARRAYS=ARRAYS pytest THIS_FILE`.
"""

import importlib.util
import math
import os
import subprocess
import sys
from functools import partialmethod
from pathlib import Path
from unittest.mock import Mock

import pytest

torch = pytest.importorskip("torch")
pytestmark = [
    pytest.mark.skipif(not importlib.util.find_spec("triton"), reason="Triton is not installed"),
    pytest.mark.filterwarnings("ignore::RuntimeWarning", "ignore::DeprecationWarning"),
]

KERNELS = Path(__file__).resolve().parents[2] / "python/markova/torch/_gpu.py"
DEVICE = "cuda" if torch.cuda.is_available() else "cpu"
if DEVICE == "cpu":  # Triton reads this as it is imported, which any test may make torch do.
    os.environ.setdefault("TRITON_INTERPRET", "1")
SAVED = os.environ.get("MARKOVA_LAYER_ARRAYS")
FULL = os.environ.get("MARKOVA_FULL_TESTS") == "1"
# labels, length, and what the case has
CASES = [
    (1, 3, "tags"),
    (3, 1, "mask tags"),
    (3, 0, "tags"),
    (9, 6, "tags summed"),
    (9, 6, "mask"),
    (5, 6, "mask edge tags rules double"),
    (17, 5, "mask sets rules"),
    (4, 6, "mask tags rules wide"),
    (4, 5, "mask ties"),
    (70, 3, "mask edge tags rules"),
]
if FULL or DEVICE == "cuda":
    CASES += [(9, 128, "mask tags offset"), (37, 20, "mask edge sets"), (300, 2, "tags double")]


def load_kernels():
    spec = importlib.util.spec_from_file_location("kernels", KERNELS)
    spec.loader.exec_module(module := importlib.util.module_from_spec(spec))
    return module


@pytest.fixture(scope="module")
def kernels():
    return load_kernels()


def answered(labels, length, has):
    """The kernels' arguments for a case, and the core's answers."""
    from markova.torch import _cpu
    from markova.torch._batch import Batch

    torch.manual_seed(labels + length)

    def draw(*shape):
        values = torch.randn(shape, dtype=torch.float64 if "double" in has else torch.float32)
        return values.sign() if "ties" in has else values * (100 if "wide" in has else 1)

    node = draw(length, 3, labels).transpose(0, 1) + 200 * ("offset" in has)
    edge = draw(3, length, labels, labels) if "edge" in has else None
    mask = forbidden = tags = None
    if "mask" in has:
        mask = (torch.rand(3, length) < 0.7) & torch.tensor([[True], [False], [True]])
        node[~mask] = math.nan
    if "rules" in has:  # The last label follows only the one before it.
        forbidden = torch.zeros(labels + 2, labels).bool()
        forbidden[:, -1] = torch.arange(labels + 2) != labels - 2
    if "tags" in has:
        tags = torch.randint(-2, max(labels - 1, 1), (3, length))
        tags[tags == -2] = -100
    if "sets" in has:
        tags = (torch.rand(3, length, labels) < 0.3) | (torch.arange(labels) == 0)
    batch = Batch(node, draw(labels, labels), draw(labels), draw(labels), edge, mask, forbidden)
    summed = "summed" in has
    return (
        (node, batch.table(), mask, edge, tags, summed),
        _cpu.sums(batch, tags, summed, True),
        _cpu.decode(batch),
    )


@pytest.mark.parametrize("case", CASES, ids=str)
def test_the_kernels_agree_with_the_core(kernels, case):
    arguments, sums, paths = torch.load(SAVED)[case] if SAVED else answered(*case)
    arguments = [a.to(DEVICE) if torch.is_tensor(a) else a for a in arguments]
    tolerance = 1e-10 if "double" in case[2] else 1e-4
    options = {"atol": tolerance, "rtol": tolerance, "check_device": False}
    torch.testing.assert_close(kernels.sums(*arguments, True), sums, **options)
    torch.testing.assert_close(kernels.sums(*arguments, False), sums[:1], **options)
    assert kernels.decode(*arguments[:4]).cpu().equal(paths)


@pytest.mark.parametrize("value", [math.nan, math.inf, -math.inf])
@pytest.mark.parametrize("where", ["node", "table", "edge"])
def test_the_kernels_notice_bad_scores(kernels, where, value):
    shapes = {"node": (1, 3, 2), "table": (4, 2), "edge": (1, 3, 2, 2)}
    scores = {name: torch.zeros(shape, device=DEVICE) for name, shape in shapes.items()}
    part = scores[where][:2] if where == "table" else scores[where][0, 1]
    part.view(-1)[slice(None) if value < 0 else 1] = value
    assert kernels.sums(**scores, mask=None, tags=None, summed=False, derivatives=False) is None
    assert kernels.decode(**scores, mask=None) is None


@pytest.mark.parametrize("tag", [-2, 3, 2])
def test_the_kernels_notice_bad_tags(kernels, tag):
    node, table = torch.zeros(1, 2, 3, device=DEVICE), torch.zeros(5, 3, device=DEVICE)
    table[0, 2] = -math.inf
    tags = torch.tensor([[0, tag]], device=DEVICE)
    assert kernels.sums(node, table, None, None, tags, True, True) is None


@pytest.mark.skipif(DEVICE != "cuda" or bool(SAVED), reason="needs a GPU and the extension")
def test_the_layer_on_a_gpu():
    from markova.torch import CRF

    torch.manual_seed(0)
    crf = CRF(3, labels=["O", "B-X", "I-X"], scheme="bio")
    scores, tags, results = torch.randn(30, 4, 3), torch.randint(-1, 2, (30, 4)), []
    for device in ("cpu", "cuda"):
        emissions, crf = scores.to(device).requires_grad_(), crf.to(device)
        loss = crf.marginals(emissions).std() - crf(emissions, tags.to(device))
        gradients = torch.autograd.grad(loss, [emissions, *crf.parameters()])
        results.append([loss, *gradients, crf.decode_padded(emissions), *crf.n_best(emissions, 2)])
    assert all(tensor.is_cuda for tensor in results[1])
    torch.testing.assert_close(*results, check_device=False, atol=1e-4, rtol=1e-4)
    with pytest.raises(ValueError, match="row 0, position 0"):
        crf(emissions, torch.full_like(tags, 2))


@pytest.mark.skipif(not FULL, reason="set MARKOVA_FULL_TESTS=1")
def test_the_kernels_compile_for_a_gpu(tmp_path):
    environment = os.environ | {"TRITON_INTERPRET": "0", "TRITON_CACHE_DIR": str(tmp_path)}
    subprocess.run([sys.executable, __file__], env=environment, check=True)


def compile_ahead_of_time():
    """The interpreter accepts much that the compiler does not. This makes the real launches, up to
    the machine code for an H100, and leaves out only the running."""
    import triton
    from triton.backends.compiler import GPUTarget

    driver = Mock(
        get_current_device=lambda: 0, get_current_target=lambda: GPUTarget("cuda", 90, 32)
    )
    triton.runtime.driver.set_active(driver)
    triton.JITFunction.run = partialmethod(compile_only, triton.JITFunction.run)
    kernels = load_kernels()
    for case in [*CASES, (2000, 2, "tags")]:
        arguments = answered(*case)[0]
        kernels.sums(*arguments, True)
        kernels.sums(*arguments, False)
        kernels.decode(*arguments[:4])


def compile_only(kernel, run, *arguments, **options):
    assert run(kernel, *arguments, **options | {"warmup": True}).asm["cubin"]


if __name__ == "__main__":
    if len(sys.argv) > 1:
        torch.save({case: answered(*case) for case in CASES}, sys.argv[1])
    else:
        compile_ahead_of_time()
