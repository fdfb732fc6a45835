"""Files saved by earlier releases must open, whole, in every later one. Never remake them."""

import json
from pathlib import Path

import markova
import numpy as np
import pytest

FOLDER = Path(__file__).with_name("models")
EXPECTED = json.loads((FOLDER / "expected.json").read_text())


def answer_of(model):
    if isinstance(model, markova.speech.Recognizer):
        time = np.arange(4000)
        return [
            phone.end
            for phone in model.align((np.sin(time * (0.3 + (time > 1500))), 8000), "up").phones
        ]
    if hasattr(model, "start_transitions"):
        return model.transitions.flatten().tolist()
    if isinstance(model, markova.Segmenter):
        return [span.confidence for span in model.spans("丙甲乙丁戊己34天甲")]
    if isinstance(model, markova.hmm.BaseHMM):
        return [model.score([[0, 1], [2, 2], [5, 3]])]
    return model.chain(["Ada", "left", "New", "York", "today"]).marginals().ravel().tolist()


@pytest.mark.parametrize("name", EXPECTED)
def test_an_old_file_gives_its_old_answer(name):
    assert answer_of(markova.load(FOLDER / name)) == pytest.approx(EXPECTED[name], abs=1e-5)
