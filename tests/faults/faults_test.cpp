// The commands, when the network, the disk or the user fails them. The hub is the test's own, on
// loopback. tests/hub has the faults of a single transfer.
// - After a dropped or stalled connection, or a 408, 429 or 5xx, a download goes on from where it
//   stopped, after any wait of up to 5 minutes that the server asks for. Four failures without
//   progress end it. It starts again if the server ignores the range, and a wrong digest fails it.
// - A full disk fails the command, and leaves earlier results, state and partial downloads.
// - On Ctrl-C or SIGTERM, training saves its step, and a scan or a sweep keeps its finished parts.
//   After kill -9, training loses up to 20 seconds, and a .tmp file may be left, which nothing
//   reads.
// - Of two runs that share a cache, one downloads while the other waits.
#include <future>

#include "qk/support/digest.hpp"
#include "qk/support/error.hpp"
#include "tests/support/catch.hpp"
#include "tests/support/checkpoints.hpp"
#include "tests/support/server.hpp"
#include "tests/support/support.hpp"

namespace qkspec::test {
namespace {

namespace fs = std::filesystem;
using Words = std::vector<std::string>;

Words operator+(Words words, const Words& more) {
  words.insert(words.end(), more.begin(), more.end());
  return words;
}

// No file can grow past `bytes`.
Conditions full_disk(std::size_t bytes) {
  return {.wrapper = {"prlimit", fmt::format("--fsize={}", bytes)}};
}

std::map<Path, std::string> files_under(const Path& folder) {
  std::map<Path, std::string> digests;
  for (const auto& entry : fs::recursive_directory_iterator(folder)) {
    if (entry.is_regular_file()) digests[entry.path()] = sha256(read_file(entry.path()));
  }
  return digests;
}

struct Hub {
  Scratch scratch;
  TinyGpt2 model{64, 2, 2, 10};
  std::string weights = to_safetensors(model.arrays);
  std::atomic<bool> stall_half_way = false;
  std::atomic<int> downloads = 0;
  std::atomic<int> resumed = 0;
  Server server{[this](const HttpRequest& request) { return answer(request); }};
  ScopedVariable online{"HF_HUB_OFFLINE", "0"};
  ScopedVariable endpoint{"HF_ENDPOINT", server.url};
  ScopedVariable cache{"HF_HUB_CACHE", scratch / "cache"};
  Words scan{"qkspec", "scan", "test/tiny", "--weights-only"};
  Path partial = scratch / ("cache/models--test--tiny/blobs/" + sha256(weights) + ".incomplete");

  HttpResponse answer(const HttpRequest& request) {
    const std::string revision = Path(request.path).parent_path().filename();
    const bool large = request.path.ends_with("/model.safetensors");
    if (!large && !request.path.ends_with("/config.json"))
      return {404, "", {{"X-Error-Code", "EntryNotFound"}}};
    const std::string& body = large ? weights : model.config;
    HttpResponse response =
        http_file(request, body,
                  {{"X-Repo-Commit", revision.size() == 40 ? revision : git_blob_sha1(revision)},
                   {"ETag", sha256(body)}});
    if (!large || request.method != "GET") return response;
    ++(request.header("Range").empty() ? downloads : resumed);
    response.stall = stall_half_way.exchange(false);
    if (response.stall) response.cut_after = body.size() / 2;
    return response;
  }

  // The table of an undisturbed run, with a cache of its own.
  [[nodiscard]] std::string sound_table() const {
    const ScopedVariable apart("HF_HUB_CACHE", scratch / "apart");
    const Outcome result = run(scan);
    REQUIRE(result.status == 0);
    return result.out;
  }

  void check_resumes() {
    {
      const ScopedVariable offline("HF_HUB_OFFLINE", "1");
      CHECK_HAS(run(scan).err, "model.safetensors is not in the cache");
    }
    const std::string table = run(scan).out;
    CHECK(downloads == 1);
    CHECK(resumed == 1);
    CHECK(table == sound_table());
  }
};

TEST_CASE_METHOD(Hub, "a stalled download is taken up again where it stopped") {
  const ScopedVariable patience("HF_HUB_DOWNLOAD_TIMEOUT", "1");
  stall_half_way = true;
  const std::string table = run(scan).out;
  CHECK(resumed == 1);
  CHECK(table == sound_table());
}

TEST_CASE_METHOD(Hub, "a download that is interrupted or killed is kept, but not as the whole") {
  stall_half_way = true;
  const Conditions stop{
      .stop_when =
          [&](const std::string&) { return fs::exists(partial) && fs::file_size(partial) > 0; },
      .signal = GENERATE(SIGINT, SIGKILL)};
  CHECK(run_under(stop, scan).status == -stop.signal);
  check_resumes();
}

TEST_CASE_METHOD(Hub, "a download that fills the disk says so, and resumes") {
  const Outcome result = run_under(full_disk(weights.size() / 2), scan);
  CHECK(result.status == 2);
  CHECK_HAS(result.err, "free some disk space");
  check_resumes();
}

TEST_CASE_METHOD(Hub, "two runs that share a cache both end well") {
  const bool series = GENERATE(false, true);
  // A series deletes each checkpoint that it has scanned, which the other run may be about to open.
  for (int step = 0; series && step < 20; ++step)
    scan.push_back(fmt::format("--revision=r{}", step));
  auto other = std::async(std::launch::async, [&] { return run(scan); });
  const std::array results{run(scan), other.get()};
  if (!series) CHECK(downloads == 1);
  const std::string sound = sound_table();
  for (const Outcome& result : results) {
    CHECK(result.status == 0);
    CHECK(result.out == sound);
  }
}

TEST_CASE("a full disk leaves every earlier result as it was") {
  const Scratch scratch;
  TinyGpt2(64, 2, 2, 10).save(scratch / "tiny");
  const std::string out = scratch / "out";
  const Words train{"train", "--positions", "rope", "--penalty", "free", "-o", out + "/run.csv"};
  const Words scan{"scan", scratch / "tiny", "--weights-only", "-o", out + "/heads.csv"};
  const Words judge{"reproduce", "--evidence", "printed", "--out", out};
  const std::vector<std::pair<Words, Words>> commands{
      {train + Words{"--steps", "1"}, train + Words{"--steps", "2"}},
      {scan, scan + Words{"--untrained"}},
      {judge + Words{"--claim", "clustering"}, judge}};
  // Clang's OpenMP needs a file of 1 KiB to start. In 12 kB, verdicts.md fits and the report does
  // not.
  const auto [command, room] =
      GENERATE(table<int, int>({{0, 1024}, {1, 1024}, {2, 1024}, {2, 12'000}}));
  const auto& [first, second] = commands.at(command);
  REQUIRE(run(Words{"qkspec"} + first).status == 0);
  const auto before = files_under(out);
  const Outcome result = run_under(full_disk(room), Words{"qkspec"} + second);
  CHECK(result.status == 2);
  CHECK_HAS(result.err, "choose a writable folder with free space");
  CHECK(files_under(out) == before);
  CHECK(run(Words{"qkspec"} + second).status == 0);
  CHECK(files_under(out) != before);
}

TEST_CASE("a full device is an error, and not a short table") {
  const Outcome result =
      run_under({.wrapper = {"sh", "-c", "exec \"$0\" \"$@\" >/dev/full"}}, {"qkspec", "manual"});
  CHECK(result.status == 2);
  CHECK_HAS(result.err, "standard output cannot be written");
}

TEST_CASE("Ctrl-C loses no step of training") {
  const Scratch scratch;
  const Words train{"qkspec", "train", "--positions", "ape", "--penalty", "free"};
  const Words output{"-o", scratch / "run.csv"};
  const Outcome stopped = run_under(
      {.stop_when = [](const std::string& err) { return err.find(", loss ") != std::string::npos; },
       .signal = SIGINT},
      train + output);
  CHECK(stopped.status == -SIGINT);
  CHECK(files_under(scratch.path).size() == 2);  // the state, and a lock that nobody holds
  const std::size_t at = stopped.err.find(" at step ");
  REQUIRE(at != std::string::npos);
  const int step = std::stoi(stopped.err.substr(at + 9));
  const Words one_more = train + Words{"--steps", std::to_string(step + 1)};
  CHECK_HAS(run(one_more + output).err, fmt::format("resuming ape free seed 0 at step {}\n", step));
  CHECK(read_file(scratch / "run.csv") == run(one_more).out);
}

TEST_CASE("Ctrl-C keeps a scan's finished parts") {
  const Scratch scratch;
  TinyGpt2(64, 2, 8, 10).save(scratch / "tiny");
  const Words scan{"qkspec", "scan", scratch / "tiny", "--weights-only", "--null", "1000"};
  const Words output{"-o", scratch / "out/heads.csv"};
  const auto has_begun = [&](const std::string&) {
    std::error_code absent;
    return fs::directory_iterator(scratch / "out/heads.csv.parts", absent) !=
           fs::directory_iterator();
  };
  CHECK(run_under({.stop_when = has_begun, .signal = SIGINT}, scan + output).status == -SIGINT);
  for (const auto& [path, digest] : files_under(scratch / "out"))
    CHECK((!path.has_extension() || path.filename() == ".heads.csv.lock"));
  CHECK_HAS(run(scan + output).err, "resuming");
  CHECK(read_file(scratch / "out/heads.csv") == run(scan).out);
}

}  // namespace
}  // namespace qkspec::test
