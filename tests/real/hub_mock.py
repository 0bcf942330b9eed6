"""A hub with one model, on loopback, that can be told to answer badly."""

import hashlib
import threading
import time
from dataclasses import dataclass, field
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path
from urllib.parse import unquote

MODEL = "owner/model"
FILES = ("config.json", "model.safetensors")
FOLDER = Path(__file__).parent.parent / "fixtures/models/gpt2"
OLD, NEW = "a" * 40, "b" * 40

Headers = dict[str, str]
Answer = tuple[int, Headers, bytes]


@dataclass
class Behaviour:
    commit: str = OLD
    always: tuple[int, Headers] | None = None  # the answer to every request
    delay: float = 0  # of the first file's HEAD, in seconds
    renamed: bool = False
    token: str = ""  # without which the model is gated
    busy: int = 0  # requests that get a 503 first
    cut: int = 0  # downloads of the weights that break off halfway


class Handler(BaseHTTPRequestHandler):
    server: "Server"

    def do_HEAD(self) -> None:
        self.do_GET()

    def do_GET(self) -> None:
        if not self.path.startswith("/api/"):
            self.server.tokens.add(self.headers.get("Authorization", ""))
        status, headers, body = self.server.hub.answer(self)
        first = int(self.headers.get("Range", "bytes=0-")[6:].partition("-")[0])
        if status == 200 and first > 0:
            headers["Content-Range"] = f"bytes {first}-{len(body) - 1}/{len(body)}"
            status, body = 206, body[first:]
        self.send_response(status)
        for name, value in (headers | {"Content-Length": str(len(body))}).items():
            self.send_header(name, value)
        self.end_headers()
        if self.command == "HEAD":
            return
        if self.path == "/signed" and self.server.hub.behaviour.cut > 0:
            self.server.hub.behaviour.cut -= 1
            body = body[: len(body) // 2]
        self.wfile.write(body)

    def log_message(self, *_: object) -> None:
        pass


class Server(ThreadingHTTPServer):
    def __init__(self, hub: "Hub", host: str) -> None:
        super().__init__(("127.0.0.1", 0), Handler)
        self.hub, self.url = hub, f"http://{host}:{self.server_port}"
        self.tokens: set[str] = set()
        threading.Thread(target=self.serve_forever, daemon=True).start()

    def handle_error(self, *_: object) -> None:
        """A client that gave up has closed its end."""


@dataclass
class Hub:
    behaviour: Behaviour = field(default_factory=Behaviour)

    def __post_init__(self) -> None:
        self.front, self.storage = Server(self, "127.0.0.1"), Server(self, "localhost")

    def close(self) -> None:
        for server in (self.front, self.storage):
            server.shutdown()
            server.server_close()

    def answer(self, request: Handler) -> Answer:
        how = self.behaviour
        if request.path == "/signed":
            return 200, {}, (FOLDER / FILES[1]).read_bytes()
        if request.path == "/sign-in":
            return 200, {}, b"<html>Sign in</html>"
        if how.always:
            return how.always[0], dict(how.always[1]), b"<html>Not the hub</html>"
        if how.busy > 0:
            how.busy -= 1
            return 503, {"Retry-After": "0"}, b""
        if how.renamed and request.path.startswith(f"/{MODEL}/"):
            return 307, {"Location": request.path.replace(MODEL, "new/name")}, b""
        if how.token and request.headers.get("Authorization") != f"Bearer {how.token}":
            return 401, {"X-Error-Code": "GatedRepo"}, b""
        revision, _, name = request.path.partition("/resolve/")[2].partition("/")
        if unquote(revision) not in ("main", "refs/pr/1", how.commit):
            return 404, {"X-Error-Code": "RevisionNotFound"}, b""
        if request.command == "HEAD" and name == FILES[0]:
            time.sleep(how.delay)
        return self.describe(name)

    def describe(self, name: str) -> Answer:
        headers = {"X-Repo-Commit": self.behaviour.commit}
        if name not in FILES:
            return 404, headers | {"X-Error-Code": "EntryNotFound"}, b""
        body = (FOLDER / name).read_bytes()
        if name == FILES[0]:
            digest = hashlib.sha1(b"blob %d\0" % len(body) + body).hexdigest()
            return 200, headers | {"ETag": f'W/"{digest}"'}, body
        headers["X-Linked-Etag"] = f'"{hashlib.sha256(body).hexdigest()}"'
        headers["X-Linked-Size"] = str(len(body))
        return 302, headers | {"Location": f"{self.storage.url}/signed"}, b""
