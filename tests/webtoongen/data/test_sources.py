import json
import unicodedata

import pytest
from hypothesis import given
from hypothesis import strategies as st

from webtoongen import InputError
from webtoongen.data.records import from_row
from webtoongen.data.sources import read_records
from webtoongen.texts import clean, read_lines

CLEAN = 'file,caption\na.png,"빨간 공, ""큰"" 것"\nb.png,{blue} <b>box</b>\n'


def captions(path, **options):
    return [(r.path.name, [clean(c.text) for c in r.captions]) for r in read_records(path, **options)]


@pytest.mark.parametrize(
    "text",
    [
        CLEAN,
        "sep=,\nMy panels, file 2\n" + CLEAN,
        "\ufeff" + CLEAN.replace("\n", "\r\n"),
        "\n" + CLEAN.replace("\nb", "\n\n,\nb"),
        CLEAN.replace("file,caption", " File ; Caption ").replace(".png,", ".png;"),
        unicodedata.normalize("NFD", CLEAN),
    ],
)
def test_csv_as_people_save_it(tmp_path, text):
    (path := tmp_path / "captions.csv").write_bytes(text.encode())
    assert captions(path) == [("a.png", ['빨간 공, "큰" 것']), ("b.png", ["{blue} <b>box</b>"])]


@pytest.mark.parametrize("encoding", ["cp949", "utf-16"])
def test_other_encodings_are_named_not_guessed(tmp_path, encoding):
    (path := tmp_path / "captions.csv").write_bytes(CLEAN.encode(encoding))
    for read in (captions, read_lines):
        with pytest.raises(InputError, match=r"captions\.csv: not valid UTF-8.*--encoding cp949"):
            read(path)
    assert captions(path, encoding=encoding)[0][1] == ['빨간 공, "큰" 것']


@pytest.mark.parametrize(
    ("name", "text", "cause"),
    [
        ("c.csv", "file,caption\na.png,one, two\n", "line 2: more cells"),
        ("c.csv", 'file,caption\na.png,"open\nb.png,two\n', "not valid CSV"),
        ("c.csv", "a.png,one\n", "has no header line"),
        ("c.csv", "file,title\na.png,one\n", "line 2: has no caption"),
        ("c.jsonl", '{"file": "a.png", "text": "x"}\n{"file"\n', "line 2: not valid JSON"),
        ("c.jsonl", '{"text": "x"}', "names no picture"),
        ("c.jsonl", '{"file": "a.png", "text": "x", "split": "dev"}', "the split 'dev'"),
        ("c.json", '[{"id": 1}]', "neither COCO"),
        ("c.json", '{"images": [', "not valid JSON"),
    ],
)
def test_a_bad_row_is_named(tmp_path, name, text, cause):
    (tmp_path / name).write_text(text)
    with pytest.raises(InputError, match=cause):
        captions(tmp_path / name)


def test_languages_and_keywords(tmp_path):
    row = {"file": "a.png", "caption_ko": ["공", "볼"], "name": {"en": "ball"}, "keywords": {"ja": ["球"]}, "zh": "球"}
    found = [tuple(caption) for caption in from_row(row, tmp_path, "").captions]
    assert found == [
        ("공", "ko", False),
        ("볼", "ko", False),
        ("ball", "en", False),
        ("球", "ja", True),
        ("球", "zh", False),
    ]


@given(st.text(st.characters(codec="utf-8")))
def test_any_caption_survives_json_lines(tmp_path_factory, text):
    path = tmp_path_factory.getbasetemp() / "any.jsonl"
    path.write_text(json.dumps({"file": "a.png", "text": text}, ensure_ascii=False), "utf-8")
    assert captions(path) == [("a.png", [clean(text)])]
    assert clean(unicodedata.normalize("NFD", text)) == clean(text)
