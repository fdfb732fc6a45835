import copy
import io
import pickle
import random
from concurrent.futures import ThreadPoolExecutor

import markova
import pytest
from markova import Segmenter, segment
from markova.segment import Dictionary, posseg

NEWS = "江泽民昨天在北京会见了联合国秘书长，双方就国际形势交换了意见。"
FAMILY = "👨\u200d👩\u200d👧"
PIECES = [
    *NEWS,
    *"aZ19.,%-@:/ \t\r\n　２Ａ，𠮷臺é\u0301\u200d\ufe0f\0\ud800のㄱ",
    FAMILY,
    "🇨🇳",
    "www.",
]


@pytest.fixture
def cutter():
    return Segmenter()


def texts(count, longest, seed=0):
    draw = random.Random(seed)
    return ["".join(draw.choices(PIECES, k=draw.randrange(longest))) for _ in range(count)]


def lengths(words):
    return [len(word) for word in words]


def test_everyday_text(cutter):
    assert cutter.lcut("我们在野生动物园玩") == ["我们", "在", "野生", "动物园", "玩"]
    assert cutter.lcut("") == []
    assert cutter.lcut("你好".encode()) == cutter.lcut("你好")
    assert [(e.text, e.tag) for e in cutter.entities(NEWS)] == [
        ("江泽民", "PER"),
        ("北京", "LOC"),
        ("联合国", "ORG"),
    ]
    with pytest.raises(TypeError, match="not list"):
        cutter.lcut(["你好"])


@pytest.mark.parametrize("with_words", [False, True])
def test_every_call_rebuilds_the_text_with_the_same_words(cutter, with_words):
    draw = random.Random(1)
    for word in texts(300, 4, seed=2) if with_words else []:
        if word and not {"\r", "\n", "\ud800"} & set(word):
            cutter.add_word(word, draw.choice([None, 0, 10**6]), force=draw.random() < 0.3)
    samples = texts(400, 30)
    for text in samples:
        words = cutter.lcut(text)
        assert "".join(words) == text and all(words)
        assert list(cutter.cut(text)) == [pair.word for pair in cutter.pos(text)] == words
        places = list(cutter.tokenize(text))
        assert [text[start:end] for _, start, end in places] == words
        spans = cutter.spans(text)
        assert [span[:3] for span in spans] == places
        assert all(0 < span.confidence <= 1.0001 for span in spans)
        cuts = {0, *(end for *_, end in places)}
        assert all({entity.start, entity.end} <= cuts for entity in cutter.entities(text))
        search = list(cutter.tokenize(text, "search"))
        assert set(places) <= set(search) and search == sorted(search, key=lambda t: t[1:])
        assert all(text[start:end] == word for word, start, end in search)
        assert "".join(cutter.lcut(text, HMM=False)) == text
    assert cutter.batch(samples * 9, threads=3) == [cutter.lcut(text) for text in samples] * 9
    assert cutter.batch(samples, "entities") == [cutter.entities(text) for text in samples]


@pytest.mark.parametrize("unit", [NEWS, "好", "好\n", "a" * 9000 + "好", " "])
def test_a_long_text_streams(cutter, unit):
    text = unit * (200_000 // len(unit))
    words = cutter.lcut(text)
    assert "".join(words) == text
    assert list(cutter.cut(text)) == words == cutter.batch([text])[0]
    if unit != "好":
        assert words == cutter.lcut(unit) * (len(text) // len(unit))
    assert list(cutter.tokenize(text))[-1] == (words[-1], len(text) - len(words[-1]), len(text))


@pytest.mark.parametrize("force", [False, True])
@pytest.mark.parametrize("word", ["Nova Pad 3", "[微笑]", "A/B测试", "α-淀粉酶", "云枢网关"])
def test_f47_any_string_is_an_entry(cutter, word, force):
    cutter.add_word(word, force=force)
    for text in (word, f"我喜欢{word}的效果", f"{word}，{word}"):
        assert cutter.lcut(text).count(word) == text.count(word)


def test_f47_f48_dictionary_files(cutter, tmp_path):
    lines = "\ufeffNova Pad 3\t\r\n\r\n云枢网关\t100\tnz\r\nEdu Trust认证 2000\r\n"
    lines += "澜汐　5　ns\r\n凯特琳 nz"
    path = tmp_path / "words.txt"
    for source in (path, io.StringIO(lines), io.BytesIO(lines.encode())):
        path.write_bytes(lines.encode())
        cutter.dictionary = Dictionary()
        cutter.load_userdict(source)
        assert cutter.dictionary._core.entries() == [
            ("Nova Pad 3", None, "", False),
            ("云枢网关", 100, "nz", False),
            ("Edu Trust认证", 2000, "", False),
            ("澜汐", 5, "ns", False),
            ("凯特琳", None, "nz", False),
        ]
    for text in (
        'Word,Freq,Tag\n"甲,乙",3,nz\n"1,234",,\n',
        "甲,乙;3;nz\n1,234\n",
        '"甲,乙"\t"3"\t"nz"\n1,234',
    ):
        path.write_text(text)
        assert Dictionary(path)._core.entries() == [
            ("甲,乙", 3, "nz", False),
            ("1,234", None, "", False),
        ]
    for line in ("云枢网关 nz 100", "云枢网关\tnz\t100", "云枢网关\t1\tnz\tx", "云枢\t-1"):
        path.write_text(f"甲乙\n{line}\n")
        with pytest.raises(markova.Error, match=r"words\.txt:2: "):
            cutter.load_userdict(path)
        assert len(cutter.dictionary) == 5


def test_f49_forced_words_hold_and_other_text_is_untouched(cutter):
    before = cutter.lcut(NEWS)
    cutter.add_word("直播", force=True)
    draw = random.Random(0)
    rare = [chr(code) for code in range(0x9A00, 0x9F00)]
    cutter.load_userdict(
        io.StringIO("\n".join("".join(draw.choices(rare, k=3)) for _ in range(50_000)))
    )
    cutter.add_word("一直", 10**9)
    assert cutter.lcut("他一直播放音乐")[1:3] == ["一", "直播"]
    assert cutter.lcut(NEWS) == before


def test_soft_words_give_way_and_overlaps_go_to_the_leftmost_longest(cutter):
    cutter.add_word("和服")
    assert cutter.lcut("产品和服务") == ["产品", "和", "服务"]
    forced = Dictionary(["品和", "和服", "品和服", "AI"], force=True)
    assert cutter.lcut("产品和服务", dictionary=forced) == ["产", "品和服", "务"]
    assert cutter.lcut("MAIL", dictionary=forced) == ["MAIL"]


def test_f50_a_users_word_keeps_its_tag(cutter):
    cutter.add_word("澜汐小筑", tag="shop")
    cutter.add_word("澜汐小筑", 50)
    assert ("澜汐小筑", "shop") in cutter.pos("他去了澜汐小筑")
    assert [str(pair) for pair in cutter.pos("增长12.5% 😀")] == [
        "增长/v",
        "12.5%/m",
        " /x",
        "😀/x",
    ]


@pytest.mark.parametrize(
    "unit",
    [
        *(FAMILY, "🇨🇳", "1\ufe0f\u20e3", "👍🏽", "café", "cafe\u0301", "don't", "COVID-19", "C++"),
        *("Привет", "ひらがな", "1,234.5", "12.5%", "9:45", "first.last+x@mail.example.org"),
        "https://example.org/a_(b)?c=1&d=%20#e",
    ],
)
def test_f51_units_stay_whole(cutter, unit):
    assert cutter.lcut(f"他写了{unit}，很好。")[3] == unit


def test_f51_f52_other_forms_cut_alike(cutter):
    for text in ("𠮷野家", "记者王𠮷报道"):
        assert lengths(cutter.lcut(text)) == lengths(cutter.lcut(text.replace("𠮷", "龘")))
    assert "𠮷山市" in cutter.lcut("他们在𠮷山市开会")
    for text in ("2025年", "ABC123型号", "共1,234.5元", "见www.a.cn,谢谢!"):
        wide = "".join(chr(ord(c) + 0xFEE0) if c.isascii() else c for c in text)
        assert lengths(cutter.lcut(wide)) == lengths(cutter.lcut(text))
    assert cutter.lcut("共１，２３４．５元") == ["共", "１，２３４．５", "元"]
    old, new = "臺灣的經濟發展與國際貿易關係密切", "台湾的经济发展与国际贸易关系密切"
    assert lengths(cutter.lcut(old)) == lengths(cutter.lcut(new))
    assert [p.flag for p in cutter.pos(old)] == [p.flag for p in cutter.pos(new)]


def test_f53_search_mode(cutter):
    found = cutter.lcut_for_search("中华人民共和国 成立")
    assert {"中华", "人民", "共和国", " ", "成立"} <= set(found)
    assert "华人" in cutter.lcut("中华人民共和国", cut_all=True)


def test_f23_f54_instances_are_independent_and_pickle(cutter):
    before = cutter.lcut("北京很大")
    other = copy.copy(cutter)
    other.del_word("北京")
    other.add_word("很大", tag="z", force=True)
    assert cutter.lcut("北京很大") == before
    assert pickle.loads(pickle.dumps(other)).pos("北京很大") == other.pos("北京很大")
    assert other.lcut("北京很大") == ["北", "京", "很大"]


def test_threads_share_a_segmenter_while_words_are_added(cutter):
    text = NEWS * 100
    expected = cutter.lcut(text)
    with ThreadPoolExecutor(3) as pool:
        results = pool.map(cutter.lcut, [text] * 200)
        for k in range(3000):
            cutter.add_word(f"词{k}")
        assert all(words == expected for words in results)


def test_jiebas_module_calls():
    assert segment.lcut(NEWS) == list(segment.cut(NEWS, cut_all=False, HMM=True))
    assert [(word, flag) for word, flag in posseg.cut("北京")] == [("北京", "ns")]


@pytest.mark.parametrize("kind", [markova.CRF, markova.HMMTagger])
def test_a_model_of_ones_own(kind, tmp_path):
    (tmp_path / "words.txt").write_text("甲乙 丙 丁戊己 １２\n丙 丁戊己 甲乙\n甲乙 甲乙 丙\n" * 20)
    tagger = kind(task="segment").fit(*markova.read(tmp_path / "words.txt", format="segmented"))
    tagger.save(tmp_path / "model")
    loaded = markova.load(tmp_path / "model")
    for cutter in (Segmenter(tagger), loaded, pickle.loads(pickle.dumps(loaded))):
        assert cutter.lcut("丙甲乙丁戊己34") == ["丙", "甲乙", "丁戊己", "34"]
    if kind is markova.HMMTagger:
        with pytest.raises(markova.Error, match="no fast form"):
            loaded.save(tmp_path / "fast", fast=True)
        return
    loaded.save(tmp_path / "fast", fast=True)
    samples = [text.replace("北", "甲").replace("京", "乙") for text in texts(50, 40)]
    assert markova.load(tmp_path / "fast").batch(samples) == loaded.batch(samples)


def test_a_corpus_without_some_labels_still_gives_whole_units():
    tagger = markova.CRF(task="segment").fit([list("甲乙丙")] * 5, [["B", "E", "S"]] * 5)
    assert Segmenter(tagger).lcut("甲乙 12345 丙") == ["甲乙", " ", "12345", " ", "丙"]
