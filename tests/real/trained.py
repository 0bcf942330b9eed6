"""Loads models that `qkspec train --text` saved into transformers.

Usage: trained.py QKSPEC [VOCABULARY.model]. The held-out loss, from transformers' token ids and
logits, must be the one in the run's table, and a pipeline must run on its defaults.
"""

import csv
import subprocess
import sys
import tempfile
from pathlib import Path

import sentencepiece
import torch
from transformers import AutoModelForCausalLM, AutoTokenizer, pipeline

ROOT = Path(__file__).parents[2]
AWKWARD = "<s> and <unk> are text here,\r\n\tas are  naïve ☃☃ ﬁ ▁marks and </s>.\n"
SHAPES = [
    "--positions rope --layers 3 --heads 3 --context 70 --vocabulary 300 --rotary 0.375",
    "--positions ape --layers 2 --heads 5 --context 33 --vocabulary 777",
    "--positions rope --layers 1 --context 200 --vocabulary VOCABULARY",
]


def held_out_loss(folder: Path, text: str) -> float:
    model = AutoModelForCausalLM.from_pretrained(folder, output_loading_info=True)
    assert not any(model[1].values()), model[1]
    tokenizer = AutoTokenizer.from_pretrained(folder)
    assert tokenizer.decode(tokenizer("two  words").input_ids[1:]) == "two words"
    tokens = torch.tensor(tokenizer(text, verbose=False).input_ids)
    window = model[0].config.max_position_embeddings + 1
    windows = tokens[: len(tokens) // window * window].view(-1, window)[50::100]
    assert 0 < len(windows) <= 64
    with torch.no_grad():
        logits = model[0](windows[:, :-1]).logits
    return float(torch.nn.functional.cross_entropy(logits.mT, windows[:, 1:]))


def check_bpe(program: str, text: str) -> None:
    """A vocabulary that tokenizer.json cannot describe must not load as some other one."""
    with tempfile.TemporaryDirectory() as scratch:
        folder = Path(scratch)
        (folder / "text.txt").write_bytes(text.encode())
        sentencepiece.SentencePieceTrainer.train(
            input=folder / "text.txt",
            model_prefix=folder / "bpe",
            model_type="bpe",
            vocab_size=300,
            minloglevel=2,
        )
        words = "train --text text.txt --vocabulary bpe.model --steps 0 --layers 1 --save model"
        subprocess.check_output([program, *words.split()], cwd=folder)
        try:
            ids = AutoTokenizer.from_pretrained(folder / "model")("the license").input_ids
        except (OSError, ValueError):
            return print("BPE: its tokenizer does not load")
        raise AssertionError(f"BPE: its tokenizer loads, and gives {ids}")


def main() -> None:
    licences = [Path("/usr/share/common-licenses", name) for name in ("GPL-3", "GFDL-1.3")]
    text = AWKWARD.join(path.read_text() for path in licences)
    vocabulary = sys.argv[2] if len(sys.argv) > 2 else str(ROOT / "data/text-vocabulary.model")
    for shape in SHAPES:
        with tempfile.TemporaryDirectory() as scratch:
            folder = Path(scratch)
            (folder / "text.txt").write_bytes(text.encode())
            words = [vocabulary if word == "VOCABULARY" else word for word in shape.split()]
            words += ["--text", "text.txt", "--steps", "40", "--rate", "0.02", "--save", "model"]
            command = [str(Path(sys.argv[1]).resolve()), "train", *words]
            table = subprocess.check_output(command, cwd=folder, text=True)
            ours = float(list(csv.DictReader(table.splitlines()))[-1]["held_out_loss"])
            theirs = held_out_loss(folder / "model", text)
            print(f"{shape}: held-out loss {ours:.6f}, and {theirs:.6f} in transformers")
            assert abs(ours - theirs) < 1e-5
            torch.manual_seed(0)
            pipeline("text-generation", str(folder / "model"), device="cpu")("This license")
    check_bpe(str(Path(sys.argv[1]).resolve()), text)


if __name__ == "__main__":
    main()
