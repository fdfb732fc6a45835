"""Scores that are kept for each word must be those of its attributes, listed one by one."""

import random

import markova
import numpy as np
import pytest

OFFSETS = (-3, -1, 0, 2, 9)
TEMPLATE = [f"U{o}{f}:%x[{o},0{f}]" for o in OFFSETS for f in ("", "|lower", "|lower|suffix 2")]
TEMPLATE += ["Ua:%x[0,0|lower]/%x[0,0]", "Ub:%x[0,0]/%x[1,0]", "Uc:%x[0,1]", "Ud:%x[-1,1]"]
TEMPLATE += ["Ue:%x[-1,1|lower]", "Uf:%x[0,1|length]", "B"]


def attributes(rows, t):
    def cell(offset, column=0, change=str):
        at = t + offset
        if at < 0 or at >= len(rows):
            return f"_B{at if at < 0 else at - len(rows) + 1:+}"
        return change(rows[at][column])

    changes = {"": str, "|lower": str.lower, "|lower|suffix 2": lambda word: word.lower()[-2:]}
    return [f"U{o}{f}:{cell(o, 0, change)}" for o in OFFSETS for f, change in changes.items()] + [
        f"Ua:{cell(0, 0, str.lower)}/{cell(0)}",
        f"Ub:{cell(0)}/{cell(1)}",
        f"Uc:{cell(0, 1)}",
        f"Ud:{cell(-1, 1)}",
        f"Ue:{cell(-1, 1)}",
        "Uf:1",
    ]


def sentence(draw, length, letters=2):
    return [("".join(draw.choices("abcABC", k=letters)), draw.choice("xy")) for _ in range(length)]


@pytest.mark.parametrize("labels", [3, 7, 20])
def test_scores_are_the_sums_of_the_weights(labels):
    draw = random.Random(labels)
    X = [sentence(draw, draw.randint(1, 12)) for _ in range(80)]
    y = [[str(draw.randrange(labels)) for _ in rows] for rows in X]
    crf = markova.CRF(template=TEMPLATE, c2=0.1).fit(X, y)
    states, moves = crf.state_features_, crf.transition_features_
    for length in (1, 2, 5, 1200, 3):
        rows, path = sentence(draw, length), draw.choices(crf.classes_, k=length)
        terms = [states.get((a, path[t]), 0) for t in range(length) for a in attributes(rows, t)]
        terms += [moves.get((path[t - 1], path[t]), 0) for t in range(1, length)]
        assert crf.chain(rows).score(path) == pytest.approx(sum(terms), abs=1e-3)


def test_answers_do_not_depend_on_what_was_tagged_before():
    draw = random.Random(0)
    X = [sentence(draw, 8) for _ in range(50)]
    crf = markova.CRF(template=TEMPLATE).fit(X, [draw.choices("PQR", k=8) for _ in X])
    before = crf.chain(X[0]).marginals()
    long = sentence(draw, 80_000, letters=12)  # More words than are kept.
    labels = crf.predict_single(long)
    assert crf.predict_single(long[-100:])[20:] == labels[-80:]
    assert np.array_equal(crf.chain(X[0]).marginals(), before)
