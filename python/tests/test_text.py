import json
import subprocess
import sys
from xml.etree import ElementTree

import numpy as np
import pandas
import pytest
import qkspec
from conftest import ROOT
from tokenizers import Tokenizer, models, pre_tokenizers


def test_attention_is_that_of_transformers(model):
    data = (ROOT / "tests/fixtures/models/llama/expected.safetensors").read_bytes()
    start = 8 + int.from_bytes(data[:8], "little")
    entries = json.loads(data[8:start])
    ids, weights = (
        np.frombuffer(data[start:][slice(*entries[name]["data_offsets"])], "<f4")
        for name in ("tokens", "attention")
    )
    numbers = Tokenizer(models.WordLevel({str(i): i for i in range(19)}, "0"))
    numbers.pre_tokenizer = pre_tokenizers.WhitespaceSplit()
    numbers.save(str(model / "numbers.json"))
    text = " ".join(str(int(i)) for i in ids)
    view = qkspec.attention(model, text, ["1.2", (0, 1)], tokenizer=model / "numbers.json")
    assert view.tokens == text.split()
    assert np.abs(view.weights - weights.reshape(8, 11, 11)[[6, 1]]).max() < 1e-5


def test_the_user_s_text_stays_text(model):
    view = qkspec.attention(model, "the <script> $x$ é 🙂 a\0b", "0.1")
    assert view.labels[:5] == ["the", "<script>", "$x$", "é", "🙂"]
    html = view._repr_html_()
    assert "$" not in html
    picture = ElementTree.fromstring(html)
    assert "script" not in {element.tag for element in picture.iter()}
    assert {"<script>", "$x$", "🙂"} <= {element.text for element in picture.iter("text")}
    with pytest.raises(qkspec.Error, match="has no head 9.0"):
        qkspec.attention(model, "the cat", "9.0")


def test_the_command_that_writes_ids(model, tmp_path):
    def command(*words):
        return subprocess.run(
            [sys.executable, "-m", "qkspec", *words], capture_output=True, text=True
        )

    prose = tmp_path / "prose.txt"
    prose.write_text("the cat sat\r\n\r\non the mat é\r\n", encoding="utf-16")
    assert "iconv -f" in command("tokens", model, prose).stderr
    prose.write_text('{"text": "the cat"}\n')
    assert "JSON Lines" in command("tokens", model, prose).stderr
    prose.write_text("the cat sat\r\n\r\non the mat é\r\n", encoding="utf-8-sig")
    assert "written as .npy" in command("tokens", model, prose, "-o", tmp_path / "a.npy").stderr
    assert command("tokens", model, prose).stdout == "1 2 3\n4 1 5 6\n"
    assert "own input" in command("tokens", model, prose, "-o", prose).stderr
    refusal = command("ablate", model, "--remove", "symmetric", "--corpus", prose)
    assert refusal.returncode == 2
    assert "python -m qkspec tokens" in refusal.stderr


def test_ids_and_several_sentences(model):
    alone = qkspec.attention(model, "the cat sat", "1.2")
    for ids in ([1, 2, 3], np.array([1, 2, 3]), {"input_ids": [1, 2, 3]}):
        view = qkspec.attention(model, ids, "1.2", threads=1)
        assert view.labels == ["the", "cat", "sat"]
        assert np.array_equal(view.weights, alone.weights)
    padded = {"input_ids": [[0, 4, 5], [1, 2, 3]], "attention_mask": [[0, 1, 1], [1, 1, 1]]}
    for several in (["on mat", "the cat sat"], [[4, 5], [1, 2, 3]], padded):
        views = qkspec.attention(model, several, "1.2")
        assert [view.ids for view in views] == [[4, 5], [1, 2, 3]]
        assert np.array_equal(views[1].weights, alone.weights)
        assert views._repr_html_().count("<svg") == 2
    (model / "tokenizer.json").unlink()
    assert qkspec.attention(model, [1, 2, 3], "1.2").labels == ["1", "2", "3"]
    for bad, cause in (([], "empty"), ([1, -2], "-2"), ([1.5], "1.5"), ([1, 99], "the token 99")):
        with pytest.raises(qkspec.Error, match=cause):
            qkspec.attention(model, bad, "1.2")
    with pytest.raises(qkspec.Error, match="threads"):
        qkspec.attention(model, [1, 2], threads=0)


def test_the_reader_chooses_among_the_heads(model):
    view = qkspec.attention(model, "the cat sat on the mat")
    assert view.weights.shape == (8, 6, 6)
    picture = ElementTree.fromstring(view.to_html())
    assert [label.text for label in picture.iter("label")] == list(view.telling)
    assert len(list(picture.iter("figure"))) == len(view.telling)
    named = qkspec.attention(model, "the cat sat on the mat", ["1.2", "0.1"])
    assert np.array_equal(view.select([(1, 2), "0.1"]).weights, named.weights)
    assert "<input" not in named.to_html()


def test_paragraphs_are_kept_whole_if_asked(model):
    prose = "the cat\r\n  sat on\r\n \r\nthe mat\r\n"
    assert qkspec.tokenize(model, prose) == [[1, 2], [3, 4], [1, 5]]
    assert qkspec.tokenize(model, prose, paragraphs=True) == [[1, 2, 3, 4], [1, 5]]


def test_a_tokenizer_in_memory_is_left_as_it_was(model):
    tokenizer = Tokenizer.from_file(str(model / "tokenizer.json"))
    assert qkspec.tokenize(model, "the cat sat", tokenizer=tokenizer) == [[1, 2, 3]]
    assert tokenizer.truncation["max_length"] == 2


def test_a_corpus_is_never_the_names_of_its_columns(model, tmp_path):
    def rise(**given):
        return qkspec.ablate(model, "head", heads="0.0", loss="corpus", **given).dCE_head[0]

    padded = {"input_ids": [[1, 2, 3], [4, 5, 0]], "attention_mask": [[1, 1, 1], [1, 1, 0]]}
    assert rise(corpus=padded) == rise(corpus=[[1, 2, 3], [4, 5]])
    for table in ({"text": ["the cat"]}, pandas.DataFrame({"text": ["the cat"]})):
        for keyword in ("corpus", "corpus_text"):
            with pytest.raises(TypeError, match="one of its columns"):
                rise(**{keyword: table})
    (tmp_path / "a book").write_text("the cat sat")
    for text, cause in ((str(tmp_path / "a book"), "name of a file"), ("1 2 3", "only numbers")):
        with pytest.raises(qkspec.Error, match=cause):
            rise(corpus_text=text)
    with pytest.raises(TypeError, match="numpy.where"):
        qkspec.ablate(model, "head", heads=np.where(np.eye(2)))
