"""Reads a list of jobs: on each line a table, then the arguments of the command that makes it."""

import argparse
import os
import re
import shlex
import shutil
import subprocess
from collections.abc import Iterator, Mapping
from pathlib import Path
from typing import NamedTuple

SERIES_PROBES = "150"  # as qkspec scan gives a series
ON = ("1", "true", "yes", "on")
OFF = ("0", "false", "no", "off")
PLAN_SETTINGS = ("parts", "models", "full")
SETTINGS = (*PLAN_SETTINGS, "jobs", "out", "qkspec", "text")


class Needs(NamedTuple):
    threads: int
    mem_mb: int
    minutes: int


# Runs side by side, on one core each, finish sooner than the same runs sharing all the cores.
# The memory of a scan is enough for models as wide as Llama-3-8B.
NEEDS = {"train": Needs(1, 500, 60), "scan": Needs(4, 4000, 120), "ablate": Needs(4, 4000, 720)}
TEXT_NEEDS = Needs(1, 1000, 180)


class Job(NamedTuple):
    arguments: list[str]
    needs: Needs


def find_qkspec(config: Mapping[str, object], checkout: Path) -> str:
    choices = (
        [config["qkspec"]] if "qkspec" in config else [checkout / "build/bin/qkspec", "qkspec"]
    )
    for choice in choices:
        if found := shutil.which(str(choice)):
            return os.path.abspath(found)
    raise ValueError(f"{choices[0]}: is not there; run make build, or add --config qkspec=PROGRAM")


def is_on(config: Mapping[str, object], name: str) -> bool:
    """Snakemake hands a switch over as a bool, a number or a word, by its spelling and version."""
    word = str(config.get(name, "off")).lower()
    if word not in (*ON, *OFF):
        raise ValueError(f"{name}={config[name]} is neither on nor off; write {name}=1 or {name}=0")
    return word in ON


def chosen_parts(config: Mapping[str, object]) -> list[str]:
    """From `parts=scans,runs`, or from a list in a file of settings."""
    parts = config.get("parts") or ""
    words = " ".join(map(str, parts)) if isinstance(parts, list) else str(parts)
    return words.replace(",", " ").split()


def recorded_jobs(config: Mapping[str, object], qkspec: str, work: str) -> str:
    command = [qkspec, "measure", "--list", f"--models={config.get('models') or 'small'}"]
    command += [f"--part={part}" for part in chosen_parts(config)]
    command += [f"--work={work}"]
    command += ["--full"] if is_on(config, "full") else []
    done = subprocess.run(command, capture_output=True, text=True)
    if done.returncode != 0:
        raise ValueError(done.stderr.strip())
    return done.stdout


def split_series(name: str, arguments: list[str]) -> Iterator[tuple[str, Job]]:
    """A scan of several revisions becomes a job for each."""
    parser = argparse.ArgumentParser(add_help=False, allow_abbrev=False, exit_on_error=False)
    parser.add_argument("--revision", action="append", default=[])
    found, rest = parser.parse_known_args(arguments)
    on_text = any(word.partition("=")[0] == "--text" for word in arguments)
    needs = TEXT_NEEDS if on_text else NEEDS[arguments[0]]
    if arguments[0] != "scan" or len(found.revision) < 2:
        yield name, Job(arguments, needs)
        return
    if not any(word.startswith(("--sequences", "--tokens")) for word in rest):
        rest += ["--sequences", SERIES_PROBES]
    for revision in found.revision:
        label = re.sub(r"[^\w.-]", "_", revision)
        yield f"{name}/{label}", Job([*rest, "--revision", revision, "--discard-download"], needs)


def parse_jobs(text: str, source: str) -> dict[str, Job]:
    jobs: dict[str, Job] = {}
    for number, line in enumerate(text.splitlines(), 1):
        try:
            if not (words := shlex.split(line, comments=True)):
                continue
            if not re.fullmatch(r"(\w[\w .-]*/)*\w[\w .-]*\.csv", words[0]):
                raise ValueError(f"'{words[0]}' is not a table; start with one such as heads/a.csv")
            if len(words) < 2 or words[1] not in NEEDS:
                raise ValueError("has no command; put train, scan or ablate after the table")
            for name, job in split_series(words[0].removesuffix(".csv"), words[1:]):
                if jobs.setdefault(name, job) is not job:
                    raise ValueError(f"{name}.csv is made twice; rename one")
        except (ValueError, argparse.ArgumentError) as error:
            raise ValueError(f"{source}: line {number}: {error}") from None
    if not jobs:
        raise ValueError(f"{source}: has no jobs; write a table and its command on each line")
    return jobs


def read_jobs(config: Mapping[str, object], qkspec: str, work: str) -> dict[str, Job]:
    """By table, without its .csv: the jobs of the file `jobs`, or else those of the record."""
    for name in config:
        if name not in SETTINGS:
            raise ValueError(f"unknown setting '{name}'; choose from {', '.join(SETTINGS)}")
        if name in PLAN_SETTINGS and "jobs" in config:
            raise ValueError(f"{name} chooses among qkspec's own jobs; drop it, or drop jobs")
    if "jobs" not in config:
        return parse_jobs(recorded_jobs(config, qkspec, work), "qkspec measure --list")
    path = str(config["jobs"])
    try:
        text = Path(path).read_text(encoding="utf-8-sig")
    except (OSError, UnicodeError) as error:
        raise ValueError(f"{path}: cannot be read ({error}); name a UTF-8 text file") from None
    return parse_jobs(text, path)
