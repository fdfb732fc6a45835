import json
from pathlib import Path

import pytest

NEWS = "江泽民在北京会见了联合国秘书长。"
TAGGED = "19980101-01-001-001/m  张/nr  三/nr  在/p  [北京/ns  大学/n]nt  看/v  上海/ns  地图/n\n"


def test_words_tags_and_entities(cli):
    assert cli("segment", text="\ufeff我们  喜欢书\r\n\n好") == "我们  喜欢 书\n\n好\n"
    assert cli("segment", "-d", "|", text="我们 喜欢书") == "我们| |喜欢|书\n"
    assert cli("segment", "--pos", "--entities", text=NEWS).startswith(
        "[江/nr 泽民/nr]PER 在/p [北京/ns]LOC "
    )
    text = f'"😀\\{NEWS}'
    line = json.loads(cli("segment", "--pos", "--entities", "--output", "jsonl", text=text))
    assert "".join(word["text"] for word in line["words"]) == text
    assert all(text[t["start"] : t["end"]] == t["text"] for t in line["words"] + line["entities"])
    assert [entity["type"] for entity in line["entities"]] == ["PER", "LOC", "ORG"]
    assert all(0.3 < word["confidence"] * word["pos_confidence"] <= 1 for word in line["words"])


def test_a_very_long_line_between_short_ones(cli):
    short = cli("segment", text=NEWS).strip()
    text = f"{NEWS}\n{NEWS * 20_000}\n{NEWS}\n"
    for threads in (1, 3):
        assert (
            cli("segment", "--threads", threads, text=text)
            == f"{short}\n{' '.join([short] * 20_000)}\n{short}\n"
        )
    lines = [json.loads(line) for line in cli("segment", "--json", text=text).splitlines()]
    assert [line["words"][-1]["end"] for line in lines] == [len(NEWS) * n for n in (1, 20_000, 1)]


def test_dictionaries_and_faults(cli):
    Path("words.txt").write_text("会见了 3 zz\n")
    assert " 会见了/zz " in cli("segment", "--dict", "words.txt", "--pos", text=NEWS)
    Path("gb.txt").write_bytes(f"\n{NEWS}".encode("GB18030"))
    assert "gb.txt:2: " in cli("segment", "gb.txt", fails=True)
    assert "北京" in cli("segment", "gb.txt", "--encoding", "GB18030")


@pytest.mark.parametrize(
    "corpus",
    [
        "甲乙 丙 丁戊己\n丙 甲乙\n",
        "甲乙/a 丙/b 丁戊己/c\n丙/b 甲乙/a\n",
        "甲 B\n乙 E\n丙 S\n丁 B\n戊 M\n己 E\n\n丙 S\n甲 B\n乙 E\n\n",
    ],
)
@pytest.mark.parametrize("kind", ["crf", "hmm"])
def test_training_recognises_the_format(cli, corpus, kind):
    Path("corpus").write_text(corpus * 20)
    cli("train", "corpus", "--task", "segment", "--model", kind, "--dev", "corpus", "-o", "model")
    assert cli("segment", "-m", "model", text="丙甲乙丁戊己") == "丙 甲乙 丁戊己\n"
    assert cli("tag", "-m", "model", "--output", "words", text="丙甲乙丁戊己") == "丙 甲乙 丁戊己\n"
    assert json.loads(cli("eval", "corpus", "-m", "model", "--json"))["f1"] == 1


def test_sighan_scores(cli):
    Path("truth").write_text("甲乙 丙 丁戊\n\n己 庚辛\n")
    Path("guess").write_text("甲乙 丙丁 戊\n己 庚辛\n")
    Path("known").write_text("甲乙\n丙\n己\n")
    scores = json.loads(cli("eval", "truth", "--guess", "guess", "--words", "known", "--json"))
    assert [scores[key] for key in ("f1", "oov_rate", "oov_recall", "iv_recall")] == [
        0.6,
        0.4,
        0.5,
        2 / 3,
    ]
    assert "=== F MEASURE:\t0.600\n" in cli("eval", "truth", "--guess", "guess")
    Path("guess").write_text("甲乙 丙丁 戊\n己 庚\n")
    assert "guess:2: the text differs" in cli("eval", "truth", "--guess", "guess", fails=True)


def test_all_three_models_from_one_corpus(cli):
    Path("corpus").write_text(TAGGED * 60)
    scores = json.loads(cli("train-chinese", "corpus", "-o", "own", "--hold-out", "last", "--json"))
    assert set(scores.values()) == {1} and len(scores) == 5
    found = cli("segment", "-m", "own", "--entities", text="张三在北京大学看上海地图")
    assert found == "[张 三]PER 在 [北京 大学]ORG 看 [上海]LOC 地图\n"


def test_the_built_in_models_are_small():
    folder = Path(__file__).resolve().parents[2] / "python/markova/models"
    assert sum(path.stat().st_size for path in folder.glob("*.model")) <= 12e6


def test_pku(cli, shared):
    gold = shared / "data/sighan2005/pku_test_gold.utf8"
    assert json.loads(cli("eval", gold, "--task", "segment", "--json"))["f1"] >= 0.954
