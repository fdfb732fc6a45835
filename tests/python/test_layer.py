"""The CRF layer against the enumeration of all paths, finite differences and pytorch-crf."""

import copy
import io
import itertools
import math
import subprocess
import sys
from collections import Counter

import markova
import pytest

torch = pytest.importorskip("torch")
from markova.torch import CRF, IGNORED, UNKNOWN  # noqa: E402
from torch.utils.checkpoint import checkpoint  # noqa: E402

close = torch.testing.assert_close
BIO = ["O", "B-X", "I-X"]


def layer(count=3, seed=0, **options):
    torch.manual_seed(seed)
    crf = CRF(count, **{"batch_first": True} | options).double()
    for parameter in crf.parameters():
        torch.nn.init.normal_(parameter)
    return crf


def chain_t():
    crf = CRF(2, batch_first=True)
    ends = torch.zeros(2)
    crf.load_state_dict(
        {"transitions": torch.eye(2), "start_transitions": ends, "end_transitions": ends}
    )
    return crf, torch.tensor([[[1, 0], [0, 0.5], [2, 0]]], requires_grad=True)


def all_paths(crf, emissions, places, extra, bio):
    """Every legal path over the places of one row, and its score."""
    paths = [
        path
        for path in itertools.product(range(crf.num_tags), repeat=len(places))
        if not (bio and (0, 2) in itertools.pairwise((0, *path)))
    ]
    if not places:
        return paths, emissions.new_zeros(1)
    y, t = torch.tensor(paths), torch.tensor(places)
    scores = crf.start_transitions[y[:, 0]] + emissions[t, y].sum(1) + crf.end_transitions[y[:, -1]]
    scores = scores + crf.transitions[y[:, :-1], y[:, 1:]].sum(1)
    return paths, scores if extra is None else scores + extra[t[1:], y[:, :-1], y[:, 1:]].sum(1)


@pytest.mark.parametrize("seed", range(24))
def test_everything_matches_the_enumeration_of_paths(seed):
    bio, varying, sets = seed & 1, seed & 2, seed & 4
    crf = layer(3, seed, labels=BIO, scheme="bio" if bio else None)
    spread = (1, 10, 400)[seed // 8]  # The widest is summed in log space.
    mask = torch.rand(4, 5) < 0.7
    mask[seed % 4] = False
    emissions = (torch.randn(4, 5, 3).double() * spread).masked_fill(~mask[..., None], math.nan)
    extra = torch.randn(4, 5, 3, 3).double().mul(spread).requires_grad_() if varying else None
    leaves = [emissions.requires_grad_(), *crf.parameters(), *[extra] * bool(varying)]
    tags = torch.randint(UNKNOWN if seed % 3 else 0, 2, (4, 5)).masked_fill(~mask, 99)
    allowed = (tags[..., None] == torch.arange(3)) | (tags == UNKNOWN)[..., None]
    if sets:
        tags = allowed = allowed | (torch.rand(4, 5, 3) < 0.3)

    found = crf(emissions, tags, mask, "none", transitions=extra)
    log_z = crf.log_partition(emissions, mask, transitions=extra)
    marginals = crf.marginals(emissions, mask, transitions=extra)
    best = crf.decode(emissions, mask, transitions=extra)
    ranked, log_probabilities = crf.n_best(emissions, 4, mask, transitions=extra)
    expected = []
    for row in range(4):
        places = mask[row].nonzero()[:, 0].tolist()
        paths, scores = all_paths(crf, emissions[row], places, extra[row] if varying else None, bio)
        true = torch.tensor([bool(allowed[row, places, list(path)].all()) for path in paths])
        expected.append(scores[true].logsumexp(0) - scores.logsumexp(0))
        close(log_z[row], scores.logsumexp(0))
        chances = torch.zeros(5, 3).double()
        for path, chance in zip(paths, scores.softmax(0).tolist(), strict=True):
            chances[places, list(path)] += chance
        close(marginals[row], chances)
        top, order = scores.log_softmax(0).topk(min(4, len(paths)))
        assert best[row] == list(paths[order[0]])
        assert ranked[: len(top), row, places].tolist() == [list(paths[k]) for k in order]
        close(log_probabilities[: len(top), row], top)
        assert log_probabilities[len(top) :, row].eq(-math.inf).all()
        assert ranked[len(top) :, row].eq(IGNORED).all()
    close(found, torch.stack(expected))
    weights = torch.randn(4).double()
    close(*(torch.autograd.grad(x @ weights, leaves) for x in (found, torch.stack(expected))))
    close(crf.decode_padded(emissions, mask, transitions=extra), ranked[0])


@pytest.mark.parametrize("method", ["forward", "log_partition", "marginals"])
def test_gradcheck(method):
    crf = layer(batch_first=False, forbidden=[(0, 2), (None, 2)])
    mask = torch.tensor([[0, 1, 0], [1, 1, 0], [0, 1, 0], [1, 1, 0]])
    tags = [torch.tensor([[0, 1, 0], [1, -1, 0], [0, 2, 0], [2, 0, 0]])] * (method == "forward")
    inputs = [torch.randn(4, 3, *[3] * n).double().requires_grad_() for n in (1, 2)]

    def function(emissions, extra, *_parameters):  # gradcheck changes the parameters in place.
        return getattr(crf, method)(emissions, *tags, mask, transitions=extra)

    assert torch.autograd.gradcheck(function, (*inputs, *crf.parameters()), atol=1e-7, rtol=1e-6)


@pytest.mark.parametrize("labels", [1, 4, 9, 17, 37, 70])
@pytest.mark.parametrize("batch_first", [False, True])
def test_equals_pytorch_crf(labels, batch_first):
    peer = pytest.importorskip("torchcrf").CRF(labels, batch_first).double()
    crf = layer(labels, labels, batch_first=batch_first).float()
    peer.load_state_dict(crf.state_dict())
    assert list(crf.state_dict()) == list(peer.state_dict()) and repr(crf) == repr(peer)
    inputs = (
        torch.randn(5, 12, 2 * labels)[..., ::2],
        torch.randint(labels, (5, 12)),
        torch.arange(12) < torch.tensor([12, 1, 7, 2, 12])[:, None],
    )
    emissions, tags, mask = (x if batch_first else x.transpose(0, 1) for x in inputs)
    emissions.requires_grad_()
    for reduction in ("none", "sum", "mean", "token_mean"):
        results = []
        for module, scores in (crf, emissions), (peer, emissions.double()):
            value = module(scores, tags, mask, reduction)
            results.append(
                [value, *torch.autograd.grad(value.sum(), [emissions, *module.parameters()])]
            )
        close(*results, check_dtype=False, atol=2e-5, rtol=2e-5)
    assert crf.decode(emissions, mask) == peer.decode(emissions.double(), mask)
    assert crf.decode(emissions) == peer.decode(emissions.double())


@pytest.mark.parametrize("spread", [1, 300, 30_000])  # At the widest, barred moves are taken.
@pytest.mark.parametrize("real", [torch.float32, torch.float64])
def test_large_negative_transitions_count_for_what_they_are(spread, real):
    crf = layer().to(real)
    crf.transitions.data[[0, 1], [2, 0]] = torch.tensor([-10_000, -400]).to(real)
    emissions = torch.randn(6, 5, 3, dtype=real).mul(spread).requires_grad_()
    exact = copy.deepcopy(crf).double()
    rows = [all_paths(exact, row.double(), range(5), None, False)[1] for row in emissions]
    results = []
    for module, value in (
        (crf, crf.log_partition(emissions)),
        (exact, torch.stack(rows).logsumexp(1)),
    ):
        results.append([value, *torch.autograd.grad(value.sum(), [emissions, module.transitions])])
    tolerance = 1e-5 if real == torch.float32 else 1e-10
    close(*results, check_dtype=False, atol=tolerance, rtol=tolerance)
    with torch.no_grad():
        close(crf.log_partition(emissions), results[0][0])


def test_f41_ignored_labels_drop_out_with_or_without_a_mask():
    crf, emissions = layer(2), torch.randn(1, 4, 2).double().requires_grad_()
    tags = torch.tensor([[-100, 0, 1, -100]])
    for mask in (tags != -100, None, torch.ones_like(tags)):
        value = crf(emissions, tags, mask, "token_mean")
        close(value, crf(emissions[:, 1:3], tags[:, 1:3]) / 2)
        assert torch.autograd.grad(value, emissions)[0][0, [0, 3]].eq(0).all()


def test_f42_a_hole_joins_its_neighbours():
    crf, emissions = chain_t()
    mask = torch.tensor([[1, 0, 1]])
    for hidden in (0, 1, 7, -100):
        loss = -crf(emissions, torch.tensor([[0, hidden, 0]]), mask)
        assert loss.item() == pytest.approx(0.210998, abs=1e-6)
    assert crf.decode_padded(emissions, mask).tolist() == [[0, IGNORED, 0]]
    assert crf.decode(emissions, mask) == [[0, 0]]


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize("kind", [torch.bool, torch.uint8, torch.int64])
def test_f43_any_mask_type_and_empty_rows(kind):
    crf, emissions, tags = layer(), torch.randn(2, 3, 3), torch.ones(2, 3, dtype=torch.int32)
    mask = torch.tensor([[1, 1, 0], [0, 0, 0]]).to(kind)
    alone = crf(emissions[:1, :2], tags[:1, :2]).item()
    assert crf(emissions, tags, mask, "none").tolist() == [alone, 0]
    assert crf.decode(emissions, mask) == [*crf.decode(emissions[:1, :2]), []]
    for reduction in ("mean", "token_mean"):
        assert crf(emissions, tags, torch.zeros_like(mask), reduction) == 0


@pytest.mark.parametrize("shape", [(0, 4), (2, 0)])
def test_a_batch_of_nothing(shape):
    crf, emissions = layer(), torch.zeros(*shape, 3, requires_grad=True)
    loss = (
        crf(emissions, torch.zeros(shape).long(), reduction="mean") + crf.marginals(emissions).sum()
    )
    loss.backward()
    assert loss == 0 and crf.transitions.grad.eq(0).all()
    assert crf.decode(emissions) == [[]] * shape[0]


@pytest.mark.parametrize("half", [torch.float16, torch.bfloat16])
def test_f44_half_precision_is_summed_in_single(half):
    crf, tags = layer(9).to(half), torch.randint(9, (2, 512))
    emissions = (200 + torch.randn(2, 512, 9)).to(half).requires_grad_()
    with torch.autocast("cpu", half):
        value = crf(emissions, tags)
    value.backward()
    assert (value.dtype, emissions.grad.dtype) == (torch.float32, half)
    exact = copy.deepcopy(crf).double()(emissions.double(), tags)
    assert value.item() == pytest.approx(exact.item(), rel=1e-6)


def test_f45_constraints_are_fixed_and_saved(tmp_path):
    crf = CRF(3, batch_first=True, labels=BIO, scheme="bio")
    emissions = torch.tensor([[[50.0, 0, 0], [0, 1, 9]], [[0, 1, 9], [0, 0, 9]]])
    crf(emissions, torch.tensor([[0, 1], [1, 2]])).backward()
    assert crf.transitions.grad.isfinite().all() and crf.transitions.grad[0, 2] == 0
    with pytest.raises(markova.Error, match=r"row 1, position 2: the tags are forbidden.*move to"):
        crf(torch.zeros(2, 3, 3), torch.tensor([[0, 0, 0], [0, IGNORED, 2]]))
    with pytest.raises(markova.Error, match=r"row 0, position 0: .*starting"):
        crf(emissions, torch.tensor([[2, UNKNOWN], [0, 0]]))

    torch.save(torch.nn.Sequential(crf).state_dict(), file := io.BytesIO())
    restored = torch.nn.Sequential(CRF(3, batch_first=True))
    restored.load_state_dict(torch.load(io.BytesIO(file.getvalue())))
    crf.save(tmp_path / "layer.model")
    with torch.device("meta"):
        lazy = CRF(3, batch_first=True, labels=BIO, scheme="bio")
    lazy.to_empty(device="cpu").load_state_dict(CRF(3).state_dict())  # It has no constraints.
    loaded = CRF.load(tmp_path / "layer.model")
    for other in (crf, restored[0], lazy, loaded, copy.deepcopy(crf)):
        assert other.decode(emissions) == [[0, 1], [1, 2]]
    assert loaded.labels == BIO and loaded.marginals(emissions).equal(crf.marginals(emissions))
    with pytest.raises(markova.Error, match="truncated"):
        CRF.load((tmp_path / "layer.model").read_bytes()[:-9])


def test_partial_labels_on_chain_t():
    crf, emissions = chain_t()
    assert -crf(emissions, torch.tensor([[0, UNKNOWN, 0]])).item() == pytest.approx(0.387645, 1e-5)
    assert crf(emissions, torch.full((1, 3), UNKNOWN)) == 0


def test_spans_have_the_probability_of_their_boundaries():
    crf = layer(3, 1, labels=BIO, scheme="bio")
    emissions = torch.randn(1, 6, 3).double()
    emissions[0, [1, 3, 4, 5], [1, 2, 0, 1]] += 4
    mask = torch.tensor([[0, 1, 0, 1, 1, 1]])
    paths, scores = all_paths(crf, emissions[0], [1, 3, 4, 5], None, True)
    chance = Counter()
    for path, p in zip(paths, scores.softmax(0).tolist(), strict=True):
        chance[1, 4] += p * (path[:2] == (1, 2) and path[2] != 2)
        chance[5, 6] += p * (path[3] == 1)
    (spans,) = crf.spans(emissions, mask)
    assert {(s.start, s.end): s.probability for s in spans} == pytest.approx(dict(chance))
    (chain,) = crf.chains(emissions, mask, once="X")
    assert chain.decode().labels.count("B-X") == 1


def test_threads_change_nothing():
    crf, emissions = layer(20), torch.randn(9, 300, 20, requires_grad=True)
    tags, before, results = torch.randint(20, (9, 300)), torch.get_num_threads(), []
    try:
        for threads in (1, 3):
            torch.set_num_threads(threads)
            value = crf(emissions, tags, reduction="none")
            gradients = torch.autograd.grad(value.sum(), [emissions, crf.transitions])
            results.append([value, *gradients, crf.decode_padded(emissions)])
        tags[[2, 8], [299, 0]] = 20
        with pytest.raises(markova.Error, match="row 2, position 299"):
            crf(emissions, tags)
    finally:
        torch.set_num_threads(before)
    close(*results, atol=0, rtol=0)


def test_a_retained_graph_and_a_checkpoint_give_the_same_gradient():
    crf, emissions, tags = CRF(3), torch.randn(4, 2, 3, requires_grad=True), torch.ones(4, 2).long()
    loss = -3 * crf(emissions, tags)
    loss.backward(retain_graph=True)
    once = emissions.grad.clone()
    loss.backward(retain_graph=True)
    loss.backward()
    (-3 * checkpoint(crf, emissions, tags, use_reentrant=False)).backward()
    close(emissions.grad, 4 * once)


def test_what_is_kept_for_backward_is_one_gradient():
    kept = []
    with torch.autograd.graph.saved_tensors_hooks(lambda t: kept.append(t.numel()), lambda t: t):
        CRF(30)(torch.randn(200, 4, 30), torch.zeros(200, 4).long())
    assert sum(kept) == (4 * 200 + 30 + 2) * 30


X, Y = torch.zeros(2, 4, 3), torch.zeros(2, 4).long()


def changed(tensor, value):
    tensor = tensor.clone()
    tensor[1, 2] = value
    return tensor


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda c: CRF(0), "invalid number of tags"),
        (lambda c: CRF(3, scheme="bio"), "labels="),
        (lambda c: CRF(2, labels=BIO), "3 labels were given for 2"),
        (lambda c: CRF(3, labels=BIO, scheme="bmes"), "not those of the scheme"),
        (lambda c: c(X[0], Y), r"must be \[batch, length, 3\]"),
        (lambda c: c(X, Y.T), r"tags must be \[2, 4\]"),
        (lambda c: c(X, Y.float()), "tags must be integers"),
        (lambda c: c(X, Y, Y[:1]), r"mask must be \[2, 4\]"),
        (lambda c: c(X, Y, Y.float()), "bool or integers"),
        (lambda c: c(X, Y, transitions=X), r"transitions must be \[2, 4, 3, 3\]"),
        (lambda c: c(X, Y, reduction="max"), "invalid reduction"),
        (lambda c: c(X.to("meta"), Y), "the layer is on cpu"),
        (lambda c: c(X, changed(Y, 3)), "row 1, position 2: the tag is 3"),
        (lambda c: c(X, changed(Y, -2)), "row 1, position 2: the tag is -2"),
        (lambda c: c(X, changed(X == 0, False)), "row 1, position 2: the tags are forbidden"),
        (lambda c: c(changed(X, math.nan), Y), "row 1, position 2: an emission is NaN"),
        (lambda c: c.decode(changed(X, math.inf)), "row 1, position 2: an emission"),
        (lambda c: c.n_best(changed(X, -math.inf), 2), "row 1, position 2: no labelling"),
        (lambda c: c.marginals(changed(X, -math.inf)), "row 1, position 2: no labelling"),
        (lambda c: c(X, Y, transitions=changed(torch.zeros(2, 4, 3, 3), math.nan)), "2: a trans"),
        (lambda c: CRF(3, True, forbidden=[(0, None)])(X, Y), "position 3: .*ending"),
        (lambda c: (c.transitions.data.fill_(math.nan), c(X, Y)), "the layer's own scores"),
        (lambda c: c.spans(X), "labels="),
        (lambda c: torch.autograd.grad(c(X, Y), c.transitions, create_graph=True), "second"),
    ],
)
def test_bad_input_is_explained(call, message):
    with pytest.raises(ValueError, match=message):
        call(CRF(3, batch_first=True))


def test_markova_alone_does_not_load_torch():
    code = "import sys, markova; sys.exit('torch' in sys.modules)"
    subprocess.run([sys.executable, "-c", code], check=True)
