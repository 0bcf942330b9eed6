"""`python -m qkspec tokens MODEL FILE` turns text into ids. Other words go to the program."""

import argparse
import signal
import sys
import warnings

from . import _core
from ._text import LENGTH, tokenize


def tokens(words: list[str]) -> int:
    parser = argparse.ArgumentParser(
        prog="python -m qkspec tokens",
        description="Print the token ids of a text file, a sequence a line, for --corpus.",
    )
    parser.add_argument("model", metavar="MODEL", help="a hub name, a folder or a tokenizer.json")
    parser.add_argument("file", metavar="FILE", help="text, or - for standard input")
    parser.add_argument("--revision", help="of the model (default: main)")
    parser.add_argument(
        "--length",
        type=int,
        default=LENGTH,
        help=f"the most tokens in a sequence (default: {LENGTH})",
    )
    parser.add_argument(
        "--paragraphs",
        action="store_true",
        help="end a sequence at a blank line, and not at every line: for wrapped prose",
    )
    parser.add_argument("-o", "--output", help="write the ids here, and not to standard output")
    given = parser.parse_args(words)
    if given.output:
        if not given.output.lower().endswith(".csv"):
            _core.require_ending(given.output, ".txt")
        _core.require_writable(given.output, [given.file, given.model])
    sequences = tokenize(
        given.model,
        _core.read_text(given.file),
        revision=given.revision,
        length=given.length,
        paragraphs=given.paragraphs,
    )
    lines = "".join(" ".join(map(str, ids)) + "\n" for ids in sequences)
    _core.write_file(given.output or "/dev/stdout", lines)
    return 0


def main() -> int:
    signal.signal(signal.SIGINT, signal.SIG_DFL)
    words = sys.argv[1:]
    try:
        with warnings.catch_warnings(record=True) as caught:
            status = tokens(words[1:]) if words[:1] == ["tokens"] else _core.run(words)
    except ValueError as error:
        print(f"qkspec: {error}", file=sys.stderr)
        return 2
    for warning in caught:
        print(f"warning: {warning.message}", file=sys.stderr)
    if words in (["--help"], ["-h"], ["help"]):
        print("python -m qkspec tokens MODEL FILE turns text into token ids.")
    return status


if __name__ == "__main__":
    sys.exit(main())
