import json
import pickle
import tarfile
import wave
from pathlib import Path

import markova
import numpy as np
import pytest
from markova.speech import Recognizer, mfcc

TONES = {"a": 400, "b": 1100, "c": 2500}
LEXICON = {"up": "a b c", "down": "c b a", "skip": "a c"}


def spoken(words, seed):
    """Each phone is a tone of 0.1 s, and each word has 0.1 s of quiet on either side."""
    draw, time = np.random.default_rng(seed), np.arange(800) / 8000
    pieces = [np.zeros(800)]
    for word in words:
        pieces += [
            np.sin(2 * np.pi * TONES[p] * draw.uniform(0.95, 1.05) * time)
            for p in LEXICON[word].split()
        ] + [np.zeros(800)]
    samples = np.concatenate(pieces)
    return samples + draw.normal(0, 0.01, len(samples)), 8000


TRANSCRIPTS = [[a, b] for a in ("up", "down") for b in ("up", "down")] * 5 + [["up"], ["down"]] * 5


def test_features_ignore_the_level():
    samples, rate = spoken(["up"], 0)
    assert mfcc((samples, rate)).shape == (48, 39) and np.allclose(
        mfcc((samples, rate)), mfcc((samples * 1000, rate))
    )


def test_words_are_recognised_and_timed():
    model = Recognizer.train(
        (spoken(words, k) for k, words in enumerate(TRANSCRIPTS)), TRANSCRIPTS, LEXICON, mixtures=2
    )
    model = pickle.loads(pickle.dumps(model))
    assert [model.recognize(spoken([word], 99)) for word in LEXICON] == list(LEXICON)
    words = ["down", "down", "up"]
    assert model.recognize_connected(spoken(words, 99)) == words
    timed = model.align(spoken(words, 99), words)
    assert [word.start for word in timed.words] == pytest.approx([0.1, 0.5, 0.9], abs=0.06)
    assert "".join(phone.name for phone in timed.phones) == "cbacbaabc"
    for audio, text, cause in (
        (spoken(["up"], 0), "left", "no word 'left'"),
        (spoken([], 0), "up up", "too short"),
        ((np.ones(9000), 16000), "up", "16000 Hz"),
    ):
        with pytest.raises(markova.Error, match=cause):
            model.align(audio, text)


@pytest.fixture
def takes(cli):
    """A recording of each transcript in the program's folder."""
    for k, words in enumerate(TRANSCRIPTS):
        with wave.open(f"take {k}.wav", "wb") as file:
            file.setparams((1, 2, 8000, 0, "NONE", ""))
            file.writeframes((spoken(words, k)[0] * 9000).astype("<i2").tobytes())


@pytest.mark.usefixtures("takes")
def test_the_command_line(cli):
    Path("list").write_text(
        "".join(f"take {k}.wav\t{' '.join(words)}\r\n" for k, words in enumerate(TRANSCRIPTS))
    )
    Path("lexicon").write_text("\ufeff;;; tones\nup a b c\ndown  c b a\n\nup(2)\ta c\n")
    cli("speech", "train", "list", "--lexicon", "lexicon", "-o", "m", "--mixtures", 2)
    assert (
        cli("speech", "recognize", "take 1.wav", "-m", "m", "--connected")
        == "take 1.wav\tup down\n"
    )
    assert (
        len(
            json.loads(cli("speech", "align", "take 1.wav", "up down", "-m", "m", "--json"))[
                "phones"
            ]
        )
        == 6
    )
    assert markova.load("m").recognize("take 21.wav") == "down"
    assert "give a WAV file" in cli("speech", "recognize", "list", "-m", "m", fails=True)


TRAIN = ["speech", "train", "list", "--lexicon", "lexicon", "-o", "m", "--mixtures", 1]


@pytest.mark.usefixtures("takes")
def test_lists_are_read_as_editors_and_spreadsheets_write_them(cli):
    def model_from(row, entry, space=" ", headers=("", ""), encoding="utf-8"):
        rows = [row.format(f"take {k}.wav", space.join(TRANSCRIPTS[k])) for k in range(4)]
        words = [*LEXICON.items(), ("café", "b a")]
        entries = [entry.format(word, phones.replace(" ", space)) for word, phones in words]
        Path("list").write_text("\n".join([headers[0], *rows]), encoding)
        Path("lexicon").write_text("\n".join([headers[1], *entries]), encoding)
        cli(*TRAIN, "--iterations", 1, "--encoding", encoding)
        return Path("m").read_bytes()

    plain = model_from("{}\t{}", "{} {}")
    for space in "\u00a0\u3000":
        assert model_from("{}\t{}", "{}" + space + "{}", space) == plain
    assert model_from('"{}"\t"{}"', '"{}" "{}"') == plain
    assert model_from(" {} \t{}\t", "{}\t{} # note", headers=("# takes", ";;; tones")) == plain
    assert model_from("{},{}", "{};{}", headers=("Path,Text", "word;phones")) == plain
    assert model_from('"{}" {}', "{} {}", encoding="latin-1") == plain
    model_from("{}\t{}", "{} {}", headers=("", '"QUOTE  a b'))
    assert '"QUOTE' in markova.load("m").vocabulary


@pytest.mark.usefixtures("takes")
@pytest.mark.parametrize(
    ("row", "entry", "message"),
    [
        ("take 0.wav\tup", "up", "lexicon:2: the word has no phones"),
        ("take 0.wav\tup", "up 0.9 a b c", "lexicon:2: 0.9 is a probability"),
        ("take 0.wav\tup", "", "lexicon: the file has no entries"),
        ("take 0.wav\tup", "up\ta b c\tverb", "lexicon:2: 'verb' is one cell too many"),
        ("take 0.wav\tleft", "up a b c", "take 0.wav: the lexicon has no word 'left'"),
        ("take 0.wav up", "up a b c", "list:2: there is no file take"),
        ('"take 0.wav"', "up a b c", "list:2: the recording has no words"),
    ],
)
def test_a_fault_in_a_list_is_placed(cli, row, entry, message):
    Path("list").write_text(f"\n{row}\n")
    Path("lexicon").write_text(f"\n{entry}\n")
    assert message in cli(*TRAIN, fails=True)


def test_spoken_digits(shared, tmp_path):
    from bench.speech import LEXICON, word_of

    with tarfile.open(shared / "data/fsdd/fsdd.tar.gz") as archive:
        archive.extractall(tmp_path)
    takes = {path: int(path.stem.split("_")[2]) for path in sorted(tmp_path.rglob("*.wav"))}
    train = [path for path, take in takes.items() if 5 <= take < 20]  # A third, to be quick.
    model = Recognizer.train(train, map(word_of, train), LEXICON, mixtures=8)
    assert (
        np.mean(
            [model.recognize(path) == word_of(path) for path, take in takes.items() if take < 5]
        )
        >= 0.97
    )
