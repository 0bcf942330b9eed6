"""Runs the manual's Python, on a small stand-in for each model and text that it names."""

import re
import subprocess
import sys
from functools import partial
from importlib.util import find_spec

import qkspec
from conftest import ROOT

PAGES = [ROOT / "README.md", *sorted(ROOT.glob("docs/*.md"))]


def test_the_manuals_python_runs(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    text = "".join(page.read_text() for page in PAGES)
    (tmp_path / "book.txt").write_text(text)
    qkspec.train(text="book.txt", heads=2, steps=0, save="EleutherAI/pythia-70m")
    # Training is cut short, and all else runs as it is written.
    monkeypatch.setattr(qkspec, "compare", partial(qkspec.compare, steps=20, seed=range(2)))
    blocks = re.findall(r"^```python\n(.*?)^```", text, re.MULTILINE | re.DOTALL)
    if not find_spec("transformers"):  # make test-full has it
        blocks = [block for block in blocks if "from transformers" not in block]
    names = {}
    exec(re.sub(r"steps=\d+", "steps=2", "".join(blocks)), names)
    assert len(names["heads"]) == 8 and len(names["effects"]) == 2
    assert all("<svg" in figure for figure in names["report"].figures.values())

    commands = re.findall(r"^python (-m qkspec [^#\n]*)", text, re.MULTILINE)
    assert commands
    for command in commands:
        subprocess.run([sys.executable, *command.split()], check=True)
