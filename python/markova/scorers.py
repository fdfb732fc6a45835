"""Scorers for scikit-learn's model selection, which this module needs."""

from sklearn.metrics import make_scorer

from markova import metrics

flat_accuracy = make_scorer(metrics.flat_accuracy_score)
sequence_accuracy = make_scorer(metrics.sequence_accuracy_score)
span_f1 = make_scorer(metrics.span_f1_score)
