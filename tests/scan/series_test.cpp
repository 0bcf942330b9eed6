// The commands on a series of checkpoints, and after a kill. The hub is the test's own, on
// loopback.
#include <atomic>
#include <iterator>
#include <set>
#include <sstream>

#include "qk/support/digest.hpp"
#include "qk/table/csv.hpp"
#include "qk/table/provenance.hpp"
#include "stats/random.hpp"
#include "tests/support/catch.hpp"
#include "tests/support/checkpoints.hpp"
#include "tests/support/expected.hpp"
#include "tests/support/server.hpp"

namespace qkspec::test {
namespace {

namespace fs = std::filesystem;
using Words = std::vector<std::string>;

// As many layers and heads as Pythia-160m has, so that the claims take it for that model.
constexpr const char* kNarrowPythia =
    R"({"model_type":"gpt_neox","hidden_size":24,"num_attention_heads":12,"num_hidden_layers":12,)"
    R"("intermediate_size":2,"rotary_pct":1,"bos_token_id":0})";

std::string weights_at(std::uint64_t step) {
  stats::Random random(step);
  Arrays arrays;
  const auto add = [&](const std::string& module, const std::vector<std::size_t>& shape) {
    Array& array =
        arrays[module + ".weight"] = {shape, std::vector<float>(*checkpoint::extent(shape, 1))};
    for (float& value : array.values) value = static_cast<float>(0.3 * random.normal());
    if (!module.starts_with("embed"))
      arrays[module + ".bias"] = {{shape[0]}, std::vector<float>(shape[0])};
  };
  add("embed_in", {19, 24});
  add("embed_out", {19, 24});
  add("final_layer_norm", {24});
  for (int layer = 0; layer < 12; ++layer) {
    const std::string prefix = "layers." + std::to_string(layer) + '.';
    add(prefix + "input_layernorm", {24});
    add(prefix + "attention.query_key_value", {72, 24});
    add(prefix + "attention.dense", {24, 24});
    add(prefix + "post_attention_layernorm", {24});
    add(prefix + "mlp.dense_h_to_4h", {2, 24});
    add(prefix + "mlp.dense_4h_to_h", {24, 2});
  }
  return to_safetensors(arrays);
}

struct History {
  Scratch scratch;
  std::string config = kNarrowPythia;
  std::map<std::string, std::string> weights{{"step0", weights_at(0)},
                                             {"step1", weights_at(0)},
                                             {"step512", weights_at(512)},
                                             {"step1000", weights_at(1000)},
                                             {"step143000", weights_at(143000)}};
  std::atomic<std::size_t> most_on_disk = 0;  // when a download starts
  std::atomic<bool> refuse_last = false;
  std::atomic<bool> refuse_tokenizer = false;
  std::atomic<bool> has_adapter = false;
  std::atomic<bool> main_has_moved = false;
  Server server{[this](const HttpRequest& request) { return answer(request); }};
  ScopedVariable online{"HF_HUB_OFFLINE", "0"};
  ScopedVariable hub{"HF_ENDPOINT", server.url};
  ScopedVariable cache{"HF_HUB_CACHE", scratch / "cache"};
  std::string table = scratch / "own/heads.csv";

  [[nodiscard]] std::size_t on_disk() const {
    std::size_t count = 0;
    for (const auto& entry : fs::recursive_directory_iterator(scratch / "cache"))
      count += entry.is_regular_file() && entry.file_size() > 5000 ? 1 : 0;
    return count;
  }

  HttpResponse answer(const HttpRequest& request) {
    for (const auto& [revision, bytes] : weights) {
      const std::string commit = git_blob_sha1(revision);
      const std::string asked = Path(request.path).parent_path().filename();
      const bool is_main = asked == "main" && revision == (main_has_moved ? "step1000" : "step512");
      if (asked != revision && asked != commit && !is_main) continue;
      const bool large = request.path.ends_with("/model.safetensors");
      if (large && revision == "step1000" && refuse_last) return HttpResponse{403};
      if (refuse_tokenizer && request.path.ends_with("/tokenizer.json")) return HttpResponse{403};
      if (!has_adapter && request.path.ends_with("/adapter_config.json"))
        return HttpResponse{404, "", {{"X-Error-Code", "EntryNotFound"}}};
      if (large) most_on_disk = std::max(most_on_disk.load(), on_disk());
      const std::string& body = large ? bytes : config;
      return http_file(request, body, {{"X-Repo-Commit", commit}, {"ETag", sha256(body)}});
    }
    return HttpResponse{404, "", {{"X-Error-Code", "RevisionNotFound"}}};
  }

  [[nodiscard]] Outcome scan() const {
    Words words{"qkspec",      "scan", "EleutherAI/pythia-160m",
                "--sequences", "2",    "--composition",
                "none",        "-o",   table};
    for (const auto& [revision, bytes] : weights)
      words.insert(words.end(), {"--revision", revision});
    return run(words);
  }
};

TEST_CASE_METHOD(History,
                 "revisions give a series that the claims read, with one on disk at a time") {
  const Outcome result = scan();
  REQUIRE(result.status == 0);
  CHECK(result.err.find("warning") == std::string::npos);
  CHECK(most_on_disk + on_disk() == 0);
  CHECK(read_csv(table).rows() == 720);
  for (const char* claim : {"co-emergence", "late-suppression"}) {
    const Outcome verdict = run({"qkspec", "reproduce", "--claim", claim, "--evidence", "own",
                                 "--own-tables", scratch / "own", "--out", scratch / "out"});
    CHECK_HAS(verdict.out, "your tables");
  }

  Words folders{"qkspec", "scan", "--sequences", "2", "--composition", "none"};
  for (const auto& [revision, bytes] : weights) {
    folders.push_back(scratch / "pythia-160m" / revision);
    write_file(folders.back() + "/config.json", config);
    write_file(folders.back() + "/model.safetensors", bytes);
  }
  Table local = parse_csv(run(folders).out, "");
  CHECK(local.text("model", 0) == "pythia-160m");
  local.set("model", Words(720, "EleutherAI/pythia-160m"));
  const auto lines = [](const std::string& text) {  // folders go by step, and revisions as given
    std::istringstream stream(text);
    return std::multiset<std::string>(std::istream_iterator<std::string>(stream), {});
  };
  CHECK(lines(to_csv(local)) == lines(read_file(table)));
}

TEST_CASE_METHOD(History, "a series that fails resumes without downloading again") {
  weights["step9"] = weights_at(9);
  refuse_last = true;
  CHECK(scan().status == 2);
  refuse_last = false;
  CHECK(scan().status == 0);
  std::size_t downloads = 0;
  for (const HttpRequest& request : server.requests())
    downloads += request.method == "GET" && request.path.ends_with(".safetensors") ? 1 : 0;
  CHECK(downloads == 6);
}

TEST_CASE_METHOD(History, "a tokenizer that cannot be fetched is named") {
  refuse_tokenizer = true;
  CHECK_HAS(scan().err, "its tokenizer.json could not be fetched");
}

TEST_CASE_METHOD(History, "an adapter beside the weights is refused, on the hub and in its cache") {
  has_adapter = true;
  for (const char* state : {"0", "1"}) {
    const ScopedVariable offline("HF_HUB_OFFLINE", state);
    const Outcome result = scan();
    CHECK(result.status == 2);
    CHECK_HAS(result.err, "has an adapter beside its weights (adapter_config.json)");
  }
  CHECK(on_disk() == 0);
}

TEST_CASE_METHOD(History, "an update that fails or is discarded leaves the cached model in use") {
  const auto scanned = [&](const char* offline, const Words& more = {}) {
    const ScopedVariable state("HF_HUB_OFFLINE", offline);
    Words words{"qkspec", "scan", "a/b", "--quick"};
    words.insert(words.end(), more.begin(), more.end());
    const Outcome result = run(words);
    return result.status == 0 ? parse_csv(result.out, "").numbers("D_head") : std::vector<double>();
  };
  const auto old = scanned("0");
  REQUIRE(!old.empty());
  main_has_moved = refuse_last = true;
  CHECK(scanned("0").empty());
  CHECK(scanned("1") == old);
  refuse_last = false;
  const auto updated = scanned("0", {"--discard-download"});
  CHECK((!updated.empty() && updated != old));
  CHECK(scanned("1") == old);
  CHECK(scanned("0") == updated);
  CHECK(scanned("1") == updated);
}

TEST_CASE_METHOD(History, "a checkpoint that is a copy of another is named") {
  weights["step1000"] = weights["step0"];
  CHECK_HAS(scan().err, "step1000 has the same heads as step0");
  CHECK_HAS(run({"qkspec", "reproduce", "--claim", "co-emergence", "--evidence", "own",
                 "--own-tables", scratch / "own", "--preview"})
                .err,
            "step1000 has the same heads as step0");
}

TEST_CASE("a sweep or a scan that is killed resumes to the same table") {
  const Scratch scratch;
  const bool sweep = GENERATE(false, true);
  Words words{"qkspec", sweep ? "ablate" : "scan", tiny_model("llama"), "--sequences",
              sweep ? "100" : "600"};
  if (sweep) words.insert(words.end(), {"--remove", "phase"});
  const std::string whole = run(words).out;
  words.insert(words.end(), {"-o", scratch / "t.csv"});
  const auto under_way = [&] {
    std::error_code absent;
    return std::distance(fs::directory_iterator(scratch / "t.csv.parts", absent), {}) > 3;
  };
  CHECK(run(words, under_way).status == -9);
  for (const auto& entry : fs::directory_iterator(scratch / "t.csv.parts")) {
    if (entry.path().has_extension()) continue;  // half written
    const std::string part = read_file(entry);
    write_file(entry, part.substr(0, part.rfind("seconds\n")) + "seconds\n1e6\n" + '\0');
  }
  CHECK_HAS(run(words).err, "resuming");
  CHECK(read_file(scratch / "t.csv") == whole);
  CHECK(read_provenance(scratch / "t.csv").value().numbers("seconds")[0] >= 1e6);
}

TEST_CASE("what is approximate or impossible is said") {
  const Scratch scratch;
  CHECK_HAS(
      run({"qkspec", "scan", tiny_model("qwen3"), "--weights-only", "-o", scratch / "h.csv"}).err,
      "are approximate");
  CHECK_HAS(read_file(scratch / "h.csv.json"), "\"approximate\": \"qwen3: ");
  const auto ablate = [](const char* heads) {
    return run({"qkspec", "ablate", tiny_model("bloom"), "--remove", "phase", "--heads", heads})
        .err;
  };
  CHECK_HAS(ablate("0.1"), "bloom: has no rotary phase");
  CHECK_HAS(ablate("0.1,2.0"), "has no head 2.0; choose from 0.0 to 1.5");
  CHECK_HAS(run({"qkspec", "ablate", tiny_model("olmo"), "--remove", "phase"}).err,
            "clamps its queries and keys");
  CHECK_HAS(ablate("5"), "--heads has '5'");
}

}  // namespace
}  // namespace qkspec::test
