"""The same data in other dress gives the same model."""

import json
import re
from pathlib import Path

import pytest

ROWS = [[("Ada", "B"), (",", "O"), ("#", "O")], [("中", "B"), ("9;45", "O")]]


def table(separator, between="", quote=str):
    sentences = (
        "".join(f"{quote(word)}{separator}{label}\n" for word, label in rows) for rows in ROWS
    )
    return f"{between}\n".join(sentences)


def lines(words="tokens", labels="labels"):
    objects = ({words: [w for w, _ in rows], labels: [y for _, y in rows]} for rows in ROWS)
    return "".join(json.dumps(item) + "\n" for item in objects)


DRESSES = {
    "commas": (table(",", ",", '"{}"'.format), []),
    "semicolons": ("Word;Tag\r\n" + table(";", ";", '"{}"'.format), []),
    "quoted": (re.sub(r"[^\t\n]+", r'"\g<0>"', table("\t")), []),
    "ideographic": (table("　"), []),
    "header": ("token\tlabel\n" + table("\t"), []),
    "jsonl": ("\ufeff\n" + lines().replace("\n", "\r\n\r\n").strip(), ["--format", "jsonl"]),
    "usual keys": (lines("words", "ner_tags"), ["--format", "jsonl"]),
    "own keys": (lines("x", "y"), ["--format", "jsonl", "--fields", "x,y"]),
}


@pytest.mark.parametrize("dress", DRESSES)
def test_the_same_weights(cli, dress):
    def weights(text, *flags):
        cli("train", "-o", "m", *flags, text=text)
        return cli("inspect", "m", "--all").partition("Training")[2]

    text, flags = DRESSES[dress]
    assert weights(text, *flags) == weights(table(" "))


def test_json_lines_with_attributes_and_without_labels(cli):
    line = {"tokens": [{"v": -1.5, "w": "a"}, {"v": 2, "big": True}], "labels": [0, 1], "weight": 3}
    Path("data.jsonl").write_text(json.dumps(line))
    cli("train", "data.jsonl", "-o", "m")
    assert "w:a" in cli("inspect", "m")
    assert cli("tag", "-m", "m", "--output", "labels", text='{"tokens": [{"v": 3}]}') == "1\n\n"


@pytest.mark.parametrize(
    ("line", "message"),
    [
        ('{"tokens": ["a"], "labels": []}', "1 tokens but 0 labels"),
        ('{"tokens": "a b", "labels": []}', "not a list"),
        ('{"tokens": [["a", "b"]], "labels": ["A"]}', "has 2 columns"),
        ('{"tokens": ["a"]}', "no key 'labels'"),
        ('{"tokens": [null], "labels": ["A"]}', "found null"),
        ("[", "not JSON"),
    ],
)
def test_a_faulty_json_line_is_named(cli, line, message):
    error = cli("train", "--format", "jsonl", "-o", "m", text=lines() + line, fails=True)
    assert "input:3: " in error and message in error
