import markova
import pytest
from markova import metrics


def test_runs_of_plain_labels_are_fields():
    truth = [["author", "author", "O", "title", "title", "B-52"], ["year"], ["year"]]
    guess = [["author", "title", "O", "title", "title", "B-52"], ["year"], ["year"]]
    scores = metrics.span_scores(truth, guess, mode="runs")
    assert (scores["truth"], scores["guessed"], scores["correct"]) == (5, 6, 4)
    assert list(scores["by_type"]) == ["B-52", "author", "title", "year"]
    assert scores["accuracy"] == metrics.span_f1_score(truth, guess) == 7 / 8


def test_faults_are_named():
    with pytest.raises(markova.Error, match="y_true has 1 sequences and y_pred has 2"):
        metrics.sequence_accuracy_score([["A"]], [["A"], ["B"]])
    with pytest.raises(markova.Error, match="'runs', not 'exact'"):
        metrics.span_f1_score([["A"]], [["A"]], mode="exact")
