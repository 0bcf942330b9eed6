// Every server here is the test's own, on loopback.
#include "qk/hub/hub.hpp"

#include <future>

#include "qk/checkpoint/model.hpp"
#include "qk/support/digest.hpp"
#include "qk/support/progress.hpp"
#include "tests/support/catch.hpp"
#include "tests/support/checkpoints.hpp"
#include "tests/support/server.hpp"
#include "tests/support/support.hpp"

namespace qkspec::test {
namespace {

namespace fs = std::filesystem;

struct Online {
  Scratch scratch;
  ScopedVariable online{"HF_HUB_OFFLINE", "0"};
  ScopedVariable cache{"HF_HUB_CACHE", scratch.path};
  ScopedVariable token{"HF_TOKEN", "test-token"};
  std::string body = std::string(3000, 'a') + std::string(3000, 'b');
  std::string commit = std::string(40, 'c');
  Path target = scratch / "file";

  void download(const std::string& url) const {
    hub::download({url + "/file", "", sha256(body), "file", target, scratch / "lock"});
  }
  [[nodiscard]] HttpHeaders describing(const std::string& digest, HttpHeaders more = {}) const {
    more.insert({{"X-Repo-Commit", commit}, {"ETag", "W/\"" + digest + '"'}});
    return more;
  }
};

TEST_CASE_METHOD(Online, "a dropped download resumes where it stopped") {
  Server server([&](const HttpRequest& request) {
    HttpResponse response = http_file(request, body);
    response.cut_after = 2400;
    return response;
  });
  download(server.url);
  CHECK(read_file(target) == body);
  CHECK(server.requests().size() == 3);
  CHECK_HAS(server.requests()[1].header("Range"), "bytes=24");
  CHECK(!fs::exists(scratch / "file.incomplete"));
}

TEST_CASE_METHOD(Online, "whatever an earlier attempt left, the file ends whole") {
  const std::string left =
      GENERATE_COPY(as<std::string>{}, body.substr(0, 100), body, body + "more", "wrong");
  const bool ignores_ranges = GENERATE(false, true);
  write_file(scratch / "file.incomplete", left);
  const Server server([&](const HttpRequest& request) {
    return ignores_ranges ? HttpResponse{200, body} : http_file(request, body);
  });
  download(server.url);
  CHECK(read_file(target) == body);
}

TEST_CASE_METHOD(Online, "a wrong digest is an error, and leaves no file") {
  const Server server([&](const HttpRequest& request) { return http_file(request, "altered"); });
  CHECK_FAILS(download(server.url), "does not have the digest");
  CHECK(!fs::exists(target));
  CHECK(!fs::exists(scratch / "file.incomplete"));
}

TEST_CASE_METHOD(Online, "a busy server is retried a few times, and a refusal not at all") {
  std::vector<int> statuses{200, 503, 429};
  Server server([&](const HttpRequest&) {
    const int status = statuses.back();
    if (statuses.size() > 1) statuses.pop_back();
    return HttpResponse{status, status == 200 ? body : "busy", {{"Retry-After", "0"}}};
  });
  SECTION("until it answers") {
    download(server.url);
    CHECK(read_file(target) == body);
  }
  SECTION("but not for ever") {
    statuses = {GENERATE(500, 403)};
    CHECK_THROWS_AS(download(server.url), hub::Unavailable);
    CHECK(server.requests().size() == (statuses[0] == 500 ? 4 : 1));
  }
}

TEST_CASE_METHOD(Online, "two downloads that share a cache fetch once") {
  Server server([&](const HttpRequest& request) { return http_file(request, body); });
  auto other = std::async(std::launch::async, [&] { download(server.url); });
  download(server.url);
  other.get();
  CHECK(read_file(target) == body);
  CHECK(server.requests().size() == 1);
}

TEST_CASE_METHOD(Online, "the hub's cache layout, and a token that stays with its own port") {
  Server storage([&](const HttpRequest& request) { return http_file(request, body); });
  std::optional<Server> server;
  server.emplace([&](const HttpRequest& request) {
    if (request.path.starts_with("/old/"))
      return HttpResponse{307, "", {{"Location", "/new/" + request.path.substr(5)}}};
    if (request.path.ends_with("config.json"))
      return http_file(request, "{}", describing(git_blob_sha1("{}")));
    if (request.path.ends_with("absent"))
      return HttpResponse{404, "", {{"X-Error-Code", "EntryNotFound"}}};
    return HttpResponse{302, "",
                        describing("x", {{"X-Linked-Etag", '"' + sha256(body) + '"'},
                                         {"Location", storage.url + "/signed"}})};
  });
  const ScopedVariable endpoint("HF_ENDPOINT", server->url + "/");
  hub::Repository repository("old/model", "refs/pr/1");
  CHECK(read_file(*repository.fetch("config.json")) == "{}");
  CHECK(read_file(*repository.fetch("weights")) == body);
  CHECK(!repository.fetch("absent"));

  const Path folder = scratch / "models--old--model";
  CHECK(read_file(folder / "refs/refs/pr/1") == commit);
  CHECK(fs::read_symlink(folder / "snapshots" / commit / "weights") ==
        "../../blobs/" + sha256(body));
  CHECK(server->requests()[0].path == "/old/model/resolve/refs%2Fpr%2F1/config.json");
  CHECK_HAS(server->requests().back().path, commit);
  CHECK(server->requests().back().header("Authorization") == "Bearer test-token");
  CHECK(storage.requests().at(0).header("Authorization").empty());

  server.reset();  // the hub is now out of reach
  hub::Repository again("old/model", "refs/pr/1");
  CHECK(read_file(*again.fetch("weights")) == body);
  CHECK(!again.fetch("absent"));
  CHECK_FAILS(again.fetch("other"), "other is not in the cache, and the hub cannot be reached");
}

TEST_CASE_METHOD(Online, "a cache that snapshot_download filled serves when the hub does not") {
  // It has no marks for the names that the hub lacks, and GPT-2 is under its short name.
  const Path folder = scratch / "hub/models--gpt2";
  const TinyGpt2 tiny(4, 2, 1, 5);
  std::string index;
  for (const auto& [name, array] : tiny.arrays) index += ",\"" + name + R"(":"part.safetensors")";
  write_file(folder / "refs/main", commit);
  write_files({{folder / "snapshots" / commit / "config.json", tiny.config},
               {folder / "snapshots" / commit / "part.safetensors", to_safetensors(tiny.arrays)},
               {folder / "snapshots" / commit / "model.safetensors.index.json",
                R"({"weight_map":{)" + index.substr(1) + "}}"}});
  const int status = GENERATE(0, 200, 302, 401, 403, 404, 407, 503);
  const Server server([&](const HttpRequest&) {
    return HttpResponse{status, "", {{"Retry-After", "0"}, {"Location", "/sign-in"}}};
  });
  const ScopedVariable endpoint("HF_ENDPOINT", server.url);
  const ScopedVariable offline("HF_HUB_OFFLINE", status == 0 ? "1" : "0");
  const ScopedVariable home("HOME", scratch.path);
  const ScopedVariable no_cache("HF_HUB_CACHE", std::nullopt);
  const ScopedVariable no_older_cache("HUGGINGFACE_HUB_CACHE", std::nullopt);
  const ScopedVariable hub_home("HF_HOME", "~");
  CHECK(checkpoint::Model({"gpt2", ""}, checkpoint::Parts::All).layers.size() == 1);
  CHECK_THROWS_AS(checkpoint::Source("a/uncached", ""),
                  hub::Unavailable);  // so that measure goes on
}

TEST_CASE_METHOD(Online, "a cache that cannot be written, a withheld token and a renamed model") {
  const Path folder = scratch / "models--old--model";
  write_file(folder / "snapshots" / commit / "f", "cached");
  for (const char* blocked : {"refs", ".no_exist"})
    write_file(folder / blocked, "");  // even to root
  std::string own;
  Server server([&](const HttpRequest& request) {
    if (request.path.starts_with("/old/"))
      return HttpResponse{307, "", {{"Location", own + "/new/" + request.path.substr(5)}}};
    return request.path.ends_with("/f")
               ? HttpResponse{200, "", describing(sha256("cached"))}
               : HttpResponse{404, "", {{"X-Error-Code", "EntryNotFound"}}};
  });
  const ScopedVariable endpoint("HF_ENDPOINT", own = server.url);
  const ScopedVariable withheld("HF_HUB_DISABLE_IMPLICIT_TOKEN", "1");
  hub::Repository repository("old/model", "main");
  CHECK(read_file(*repository.fetch("f")) == "cached");
  CHECK(!repository.fetch("absent"));
  CHECK(server.requests().at(0).header("Authorization").empty());
}

TEST_CASE_METHOD(Online, "HF_HUB_ETAG_TIMEOUT sets how long an answer may take") {
  const Server server([&](const HttpRequest& request) {
    if (request.method == "HEAD") std::this_thread::sleep_for(std::chrono::milliseconds(1300));
    return http_file(request, body, describing(sha256(body)));
  });
  const ScopedVariable endpoint("HF_ENDPOINT", server.url);
  const ScopedVariable brief("HF_HUB_ETAG_TIMEOUT", "1");
  CHECK_FAILS(hub::Repository("a/b", "main").fetch("f"), "HF_HUB_ETAG_TIMEOUT");
  const ScopedVariable ample("HF_HUB_ETAG_TIMEOUT", "1500000000");
  const ScopedVariable of_downloads_only("HF_HUB_DOWNLOAD_TIMEOUT", "1");
  CHECK(read_file(*hub::Repository("a/b", "main").fetch("f")) == body);
}

TEST_CASE_METHOD(Online, "an expired login is not sent, and the message says to log in again") {
  const bool expired = GENERATE(false, true);
  const ScopedVariable no_token("HF_TOKEN", std::nullopt);
  const ScopedVariable no_older_token("HUGGING_FACE_HUB_TOKEN", std::nullopt);
  const ScopedVariable file("HF_TOKEN_PATH", scratch / "token");
  write_file(scratch / "token", "browser\n");
  write_file(
      scratch / "stored_tokens",
      std::string(
          "[old]\nhf_token = other\nexpires_at = 5\n\n[new]\nhf_token = browser\nexpires_at = ") +
          (expired ? "5" : "99999999999"));
  Server server([](const HttpRequest&) { return HttpResponse{401}; });
  const ScopedVariable endpoint("HF_ENDPOINT", server.url);
  CHECK_FAILS(hub::Repository("a/b", "main").fetch("f"),
              expired ? "has expired, so log in again" : "may have expired, so log in again");
  CHECK(server.requests().at(0).header("Authorization") == (expired ? "" : "Bearer browser"));
}

TEST_CASE_METHOD(Online, "an interrupt ends a wait for the server") {
  struct Interrupter : Listener {
    void output(std::string_view /*text*/) override {}
    void warning(std::string_view /*message*/) override {}
    void status(std::string_view /*line*/) override {}
    void poll() override {
      if (watch.seconds() > 0.3) throw std::logic_error("interrupted");
    }
    Stopwatch watch;
  };
  const bool busy = GENERATE(false, true);
  const Server server([&](const HttpRequest&) {
    return busy ? HttpResponse{429, "", {{"Retry-After", "200"}}}
                : HttpResponse{200, body, {}, 10, true};
  });
  Interrupter interrupter;
  Listener::current = &interrupter;
  CHECK_FAILS(download(server.url), "interrupted");
  Listener::current = nullptr;
  CHECK(interrupter.watch.seconds() < 30);  // where the waits are of a minute or more
}

TEST_CASE_METHOD(Online, "the hub's refusals name their remedy") {
  Server server([&](const HttpRequest& request) {
    if (request.path.starts_with("/a/gated"))
      return HttpResponse{403, "", {{"X-Error-Code", "GatedRepo"}}};
    if (request.path.starts_with("/a/odd"))
      return HttpResponse{200, "", describing("../../elsewhere")};
    return HttpResponse{404, "", {{"X-Error-Code", "RevisionNotFound"}}};
  });
  const ScopedVariable endpoint("HF_ENDPOINT", server.url);
  CHECK_FAILS(hub::Repository("a/gated", "main").fetch("f"), "accept the model's terms");
  CHECK_FAILS(hub::Repository("a/b", "step7").fetch("f"), "check --revision");
  CHECK_FAILS(hub::Repository("a/odd", "main").fetch("f"), "names no commit or digest");
  CHECK_FAILS(hub::Repository("a/b", "../x"), "is not a revision");
  const ScopedVariable offline("HF_HUB_OFFLINE", "yes");
  CHECK_FAILS(hub::Repository("a/b", "main").fetch("f"), "HF_HUB_OFFLINE is set");
  CHECK(server.requests().size() == 3);
}

}  // namespace
}  // namespace qkspec::test
