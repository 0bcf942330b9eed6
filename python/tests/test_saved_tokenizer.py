"""A saved tokenizer must give the ids that SentencePiece gave in training."""

import random
import unicodedata

import pytest
import qkspec

sentencepiece = pytest.importorskip("sentencepiece")

WORDS = ["kalo", "miné", "suter", "Việt", "ǖber", "한국어", "がぎ", "Ẹ́ko", "йод", "sunk", "0x41"]
AWKWARD = ["<unk>", "<s>", "</s>", "<<s>>", "a<unk>b", "<0x41>", "<pad>", "<sep>"]
AWKWARD += ["☃☃", "▁x", "ﬁ", "～", "ｶﾞ", "ª\u0301", "x\u00a0y", "\t"]
# How the vocabulary is made, and how often the text that it is learnt from has each awkward word.
VOCABULARIES = [
    (None, 0),
    (None, 10),
    ({}, 0),
    ({}, 10),
    ({"normalization_rule_name": "nmt_nfkc_cf", "add_dummy_prefix": False}, 0),
    ({"byte_fallback": True, "vocab_size": 400}, 0),
    ({"user_defined_symbols": ["<sep>"], "control_symbols": ["<pad>"]}, 0),
]


def line_of(draw, words):
    chosen = (
        unicodedata.normalize(draw.choice(["NFC", "NFD"]), draw.choice(words)) for _ in range(8)
    )
    return " ".join(["kalo", *chosen, "suter"])


def save(folder, rules, lines):
    (folder / "text.txt").write_text("\n".join(lines), "utf-8")
    if rules is not None:
        sentencepiece.SentencePieceTrainer.train(
            input=folder / "text.txt",
            model_prefix=folder / "given",
            **{"vocab_size": 150, "hard_vocab_limit": False, "minloglevel": 2, **rules},
        )
    vocabulary = 150 if rules is None else folder / "given.model"
    shape = {"layers": 1, "heads": 1, "context": 16, "batch": 1, "steps": 0}
    qkspec.train(text=folder / "text.txt", vocabulary=vocabulary, save=folder / "model", **shape)
    return folder / "model"


@pytest.mark.parametrize(("rules", "awkward"), VOCABULARIES)
def test_a_saved_tokenizer_gives_the_ids_of_training(tmp_path, rules, awkward):
    draw = random.Random(0)
    model = save(tmp_path, rules, [line_of(draw, WORDS) for _ in range(300)] + AWKWARD * awkward)
    pieces = sentencepiece.SentencePieceProcessor(model_file=str(model / "vocabulary.model"))
    lines = [line_of(draw, WORDS + AWKWARD) for _ in range(300)]
    for line, (first, *ids) in zip(lines, qkspec.tokenize(model, lines, length=999), strict=True):
        right = pieces.encode(" ".join(line.replace("\t", " ").split(" ")))
        assert first == pieces.bos_id()
        # Two splits of a word may be equally likely.
        assert "".join(pieces.id_to_piece(ids)) == "".join(pieces.id_to_piece(right)), line
        score, best = (sum(map(pieces.get_score, split)) for split in (ids, right))
        assert score == pytest.approx(best, abs=1e-3), line


def test_accents_that_it_would_put_in_another_order_are_refused(tmp_path):
    draw = random.Random(0)
    lines = [line_of(draw, WORDS) + " a\u0302\u0323" for _ in range(300)]
    with pytest.raises(qkspec.Error, match="form NFC"):
        save(tmp_path, {}, lines)
    assert save(tmp_path, {}, [unicodedata.normalize("NFC", line) for line in lines]).is_dir()
