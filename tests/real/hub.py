"""Holds qkspec's hub client to huggingface_hub's answers on one mock. Usage: hub.py QKSPEC

In each situation the two must get the same commit or both fail, leave the same files in the cache,
and send the same tokens. Each starts with an empty cache, and then with one that the other filled.
"""

import json
import os
import subprocess
import sys
import tempfile
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, field, replace
from pathlib import Path

from hub_mock import FILES, MODEL, NEW, OLD, Behaviour, Hub

PEER = """
import pathlib, sys
from huggingface_hub import hf_hub_download
revision = sys.argv[2]
for name in sys.argv[3:]:  # the first file fixes the commit, as in transformers
    revision = pathlib.Path(hf_hub_download(sys.argv[1], name, revision=revision)).parent.name
print(revision)
"""


@dataclass
class Situation:
    name: str
    hub: Behaviour = field(default_factory=Behaviour)
    variables: dict[str, str] = field(default_factory=dict)
    revision: str = "main"
    saved_token: str = ""


def answering(status: int, code: str = "") -> Situation:
    headers = {"Retry-After": "0"} | ({"X-Error-Code": code} if code else {})
    return Situation(f"every answer is {status} {code}", Behaviour(always=(status, headers)))


SITUATIONS = [
    Situation("all is well"),
    Situation("a newer commit", Behaviour(commit=NEW)),
    Situation("a pinned commit", revision=OLD),
    Situation("a pull request", revision="refs/pr/1"),
    Situation("an unknown revision", revision="step7"),
    Situation("a renamed model", Behaviour(renamed=True)),
    Situation("a busy hub", Behaviour(busy=2)),
    Situation("a broken download", Behaviour(cut=1)),
    Situation("gated, with no token", Behaviour(token="secret")),
    Situation("gated, with HF_TOKEN", Behaviour(NEW, token="secret"), {"HF_TOKEN": "secret"}),
    Situation("gated, with a saved token", Behaviour(NEW, token="secret"), saved_token="secret\n"),
    Situation("HF_TOKEN beside a saved token", variables={"HF_TOKEN": "a"}, saved_token="b"),
    Situation("no token", variables={"HF_HUB_DISABLE_IMPLICIT_TOKEN": "on"}, saved_token="b"),
    Situation("offline", Behaviour(commit=NEW), {"HF_HUB_OFFLINE": "1"}),
    Situation("offline, in the old way", Behaviour(commit=NEW), {"TRANSFORMERS_OFFLINE": "yes"}),
    Situation("a slow mirror", Behaviour(commit=NEW, delay=12)),
    Situation("a slow mirror, waited for", Behaviour(NEW, delay=12), {"HF_HUB_ETAG_TIMEOUT": "30"}),
    Situation("a sign-in page", Behaviour(always=(302, {"Location": "/sign-in"}))),
    *(answering(status) for status in (200, 401, 403, 404, 407, 429, 500)),
    *(answering(404, code) for code in ("RepoNotFound", "RevisionNotFound", "EntryNotFound")),
]


def fetch(client: str, situation: Situation, hub: Hub, home: Path) -> str:
    """The commit that the client got, or "failed"."""
    own = {"HF_HOME": str(home), "HF_ENDPOINT": hub.front.url, "no_proxy": "*"}
    own |= {"HF_HUB_DISABLE_TELEMETRY": "1", "HF_HUB_DISABLE_UPDATE_CHECK": "1"}
    variables = {"PATH": os.environ["PATH"], "HOME": str(home)} | own | situation.variables
    variables["LD_LIBRARY_PATH"] = os.environ.get("LD_LIBRARY_PATH", "")
    table = home / "heads.csv"
    words = [sys.executable, "-c", PEER, MODEL, situation.revision, *FILES]
    if client == "qkspec":
        words = [sys.argv[1], "scan", MODEL, "--weights-only", "--revision", situation.revision]
        words += ["-o", str(table)]
    done = subprocess.run(words, env=variables, capture_output=True, text=True)
    assert done.returncode in ((0, 2) if client == "qkspec" else (0, 1)), done.stderr
    if done.returncode != 0:
        return "failed"
    if client == "qkspec":
        return str(json.loads(Path(f"{table}.json").read_text())["checkpoints"])
    return done.stdout.strip()


def outcome(client: str, situation: Situation, filled_by: str) -> dict[str, object]:
    hub = Hub()
    with tempfile.TemporaryDirectory() as name:
        home = Path(name)
        if filled_by:
            assert fetch(filled_by, SITUATIONS[0], hub, home) == OLD
        (home / "token").write_text(situation.saved_token)
        hub.behaviour = replace(situation.hub)
        hub.front.tokens.clear()
        commit = fetch(client, situation, hub, home)
        cache = {
            str(path.relative_to(home)): os.readlink(path)
            if path.is_symlink()
            else path.read_text()
            for part in ("refs", "snapshots")
            for path in home.glob(f"hub/*/{part}/**/*")
            if path.is_file()
        }
    hub.close()
    leaked = hub.storage.tokens - {""}
    return {"commit": commit, "cache": cache, "tokens": hub.front.tokens, "leaked": leaked}


def agree(situation: Situation, filled: bool) -> bool:
    ours = outcome("qkspec", situation, "huggingface_hub" if filled else "")
    theirs = outcome("huggingface_hub", situation, "qkspec" if filled else "")
    verdict = f"both {ours['commit']!s:.7}" if ours == theirs else f"WRONG\n {ours}\n {theirs}"
    print(f"{situation.name}, {'full' if filled else 'empty'} cache: {verdict}", flush=True)
    return ours == theirs


if __name__ == "__main__":
    with ThreadPoolExecutor(4) as pool:  # most of the time is spent waiting
        work = [pool.submit(agree, one, filled) for one in SITUATIONS for filled in (False, True)]
    sys.exit(0 if all(one.result() for one in work) else 1)
