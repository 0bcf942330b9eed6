import json
import subprocess
import sys
from xml.etree import ElementTree

import nbclient
import nbformat
import numpy as np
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
    assert command("tokens", model, prose).stdout == "1 2 3\n4 1 5 6\n"
    assert "own input" in command("tokens", model, prose, "-o", prose).stderr
    refusal = command("ablate", model, "--remove", "symmetric", "--corpus", prose)
    assert refusal.returncode == 2
    assert "python -m qkspec tokens" in refusal.stderr


def test_the_example_notebook(tmp_path):
    try:
        qkspec.attention("distilbert/distilgpt2", "A cat", "0.0")
    except qkspec.Unavailable as error:
        pytest.skip(str(error))
    notebook = nbformat.read(ROOT / "examples/induction.ipynb", as_version=4)
    claims = """
assert induction.ind.min() > 0.5
second = [i for i, label in enumerate(view.labels) if label.strip() == "D"][1]
assert view.labels[view.weights[0, second].argmax()] == "allow"
assert effects.dInd_head[3] > 2 * effects.dInd_head[:3].sum()
"""
    notebook.cells.append(nbformat.v4.new_code_cell(claims))
    nbclient.execute(notebook, cwd=tmp_path)
    assert "<svg" in notebook.cells[5].outputs[-1].data["text/html"]
