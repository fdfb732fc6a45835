"""Corpora between formats and tag schemes."""

import gzip
import itertools
import json
import random
from pathlib import Path

import pytest

SCHEMES = {  # One labelling, written out in each.
    "bio": "B-X I-X I-X B-X B-Y O B-X I-X",
    "iob1": "I-X I-X I-X B-X I-Y O I-X I-X",
    "ioe1": "I-X I-X E-X I-X I-Y O I-X I-X",
    "ioe2": "I-X I-X E-X E-X E-Y O I-X E-X",
    "bioes": "B-X I-X E-X S-X S-Y O B-X E-X",
    "bilou": "B-X I-X L-X U-X U-Y O B-X L-X",
    "bmes": "B-X M-X E-X S-X S-Y O B-X E-X",
}


def columns(*sequences):
    return "".join("".join(f"w\t{label}\n" for label in labels) + "\n" for labels in sequences)


def test_every_scheme_turns_into_every_other(cli):
    everything = columns(*(labels.split() for labels in SCHEMES.values()))
    for scheme, labels in SCHEMES.items():
        assert cli("convert", "-", "-", "--scheme", scheme, text=everything) == columns(
            *[labels.split()] * len(SCHEMES)
        )


def test_no_scheme_loses_a_span(cli):
    draw = random.Random(0)
    tags = ["O", *(f"{letter}_{kind}" for letter, kind in itertools.product("BIES", "XY"))]
    text = columns(*(draw.choices(tags, k=draw.randint(1, 8)) for _ in range(300)))
    expected = cli("convert", "-", "-", "--scheme", "bio", text=text)
    for scheme in SCHEMES:
        text = cli("convert", "-", "-", "--scheme", scheme, text=text)
    assert cli("convert", "-", "-", "--scheme", "bio", text=text) == expected


@pytest.mark.parametrize("name", ["columns", "conllu", "word-tag", "jsonl"])
def test_formats_give_the_data_back(cli, name):
    text = '#\t:\n9:45\tA|B\nand/or\tO\n\n[é\\"\tO\n\n'
    cli("convert", "-", "there.gz", "--to", name, text=text)
    assert gzip.decompress(Path("there.gz").read_bytes())
    assert cli("convert", "there.gz", "-", "--format", name) == text


def test_each_format_looks_as_it_should(cli):
    def to(name, text, *flags):
        return cli("convert", "-", "-", "--to", name, *flags, text=text)

    assert (
        to("conllu", "a X B\n", "--fields", "form,xpos,misc") == "1\ta\t_\t_\tX\t_\t_\t_\t_\tB\n\n"
    )
    assert to("segmented", "北 B\n京 E\n好 S\n") == "北京 好\n"
    assert to("segmented", "北京/ns 好/a\n", "--format", "word-tag") == "北京 好\n"
    assert to("columns", "北京 好\n", "--format", "segmented") == "北\tB\n京\tE\n好\tS\n\n"
    assert json.loads(to("jsonl", 'a" \\\x01 B\n')) == {
        "tokens": [['a"', "\\\x01"]],
        "labels": ["B"],
    }
    weighted = "@weight:2.5\nA\\:\tu=9\\:45\\\\\tv:-0.1\tv\n\n"
    assert to("crfsuite", weighted, "--format", "crfsuite") == weighted
    assert json.loads(to("jsonl", weighted, "--format", "crfsuite")) == {
        "tokens": [{"u=9:45\\": 1, "v": 0.9}],
        "labels": ["A:"],
        "weight": 2.5,
    }
    Path("t.tpl").write_text("U:%x[-1,0]\nB\n")
    assert to("crfsuite", "a\nb\n", "-t", "t.tpl", "--unlabelled") == "_\tU\\:_B-1\n_\tU\\:a\n\n"


@pytest.mark.parametrize(
    ("text", "flags", "message"),
    [
        ("a B\nb NOUN\n", "--scheme bio", 'in:2: the label "NOUN" is not a tag'),
        (
            "a\tB\nNew York\tB\n",
            "--to word-tag",
            'in:2: the format word-tag cannot hold "New York"',
        ),
        ("a x B\n", "--to word-tag", "a second column"),
        ("a x B\n", "--to conllu", "--fields"),
        ("a B\n", "--to crfsuite", "give -t"),
        ("B\ta\n", "--format crfsuite", "ready-made attributes"),
        ("a B\n", "--to crfpp", "not a markova model"),
        ("\n", "", "no sequences"),
    ],
)
def test_what_would_be_lost_is_an_error(cli, text, flags, message):
    Path("in").write_text(text)
    Path("out").write_text("old")
    assert message in cli("convert", "in", "out", *flags.split(), fails=True)
    assert Path("out").read_text() == "old"
    assert "would overwrite" in cli("convert", "in", "./in", fails=True)
