import shutil
from pathlib import Path

import pytest
from tokenizers import Tokenizer, models, pre_tokenizers

ROOT = Path(__file__).parents[2]
FIXTURES = ROOT / "tests/fixtures/models"
WORDS = ["?", "the", "cat", "sat", "on", "mat", "é", "<script>", "$x$"]


@pytest.fixture
def model(tmp_path):
    """A tiny Llama, with a tokenizer that knows a few words."""
    folder = tmp_path / "my modèl"
    shutil.copytree(FIXTURES / "llama", folder, ignore=shutil.ignore_patterns("expected.*"))
    tokenizer = Tokenizer(models.WordLevel({word: i for i, word in enumerate(WORDS)}, "?"))
    tokenizer.pre_tokenizer = pre_tokenizers.WhitespaceSplit()
    tokenizer.enable_truncation(2)  # which must not cut the user's text
    tokenizer.save(str(folder / "tokenizer.json"))
    return folder
