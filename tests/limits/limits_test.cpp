// Input past each stated limit, under a cap of 1 GB. With [measure], the time of each refusal and
// the growth at ten times the size are printed; times are never asserted.
#include <fmt/format.h>

#include <sstream>

#include "qk/support/progress.hpp"
#include "stats/random.hpp"
#include "tests/support/catch.hpp"
#include "tests/support/checkpoints.hpp"
#include "tests/support/support.hpp"

namespace qkspec::test {
namespace {

using std::size_t;
using Words = std::vector<std::string>;

std::string repeated(const std::string& text, size_t times) {
  std::string all = text;
  while (all.size() < text.size() * times) all.append(all, 0, text.size() * times - all.size());
  return all;
}

struct Files {
  Scratch scratch;
  // OpenBLAS reserves 128 MB of address space for each core, which it never uses.
  ScopedVariable one_buffer{"OPENBLAS_NUM_THREADS", "1"};

  // Zeros, which take no disk, fill it up to `size`.
  std::string file(const std::string& name, const std::string& bytes, size_t size = 0) const {
    write_file(scratch / name, bytes);
    if (size > 0) std::filesystem::resize_file(scratch / name, size);
    return scratch / name;
  }

  // A scan of a model with one file replaced.
  Words scan_with(const std::string& name, const std::string& bytes, size_t size = 0) const {
    std::filesystem::remove_all(scratch / "model");
    file("model/config.json", TinyGpt2(8, 2, 1, 10).config);
    file("model/" + name, bytes, size);
    return {"scan", scratch / "model"};
  }

  static Outcome run_capped(Words words) {
    words.insert(words.begin(), "qkspec");
    Conditions capped;
#ifndef QKSPEC_SANITIZED  // which reserves terabytes
    capped.wrapper = {"prlimit", "--as=1000000000", "sh", "-c", R"(exec "$0" "$@" >/dev/null)"};
#endif
    return run_under(capped, words);
  }

  // `row(i)` gives the i-th row of a table that has as many cells as the limit allows.
  void run_at_cell_limit(const std::function<std::string(size_t)>& row,
                         const std::vector<Words>& procedures) const {
    std::string csv = "x,y\n";
    for (size_t i = 0; i < 4'999'999; ++i) csv += row(i);
    const std::string path = file("t.csv", csv);
    for (Words words : procedures) {
      words.insert(words.begin() + 1, {path, "--threads=2"});
      words.insert(words.begin(), "stats");
      const Outcome result = run_capped(words);
      INFO(words[1] << ": " << result.err);
      CHECK(result.status == 0);
    }
  }

  void refused(const char* what, const Words& words, const std::string& message) const {
    const Stopwatch watch;
    const Outcome result = run_capped(words);
    if (timed) fmt::print("| {} | {:.2f} |\n", what, watch.seconds());
    INFO(what);
    CHECK(result.status == 2);
    CHECK_HAS(result.err, message);
  }

  void pass_table_limits() const {
    const auto stats = [&](const std::string& bytes, size_t size = 0) {
      return Words{"stats", "permutation", file("t.csv", bytes, size), "--value", "v", "--group",
                   "g"};
    };
    refused("table bytes", stats("g,v\n", size_t{1} << 32),
            "t.csv: is larger than the limit of 256 MiB");
    refused("cells", stats("g,v\n" + repeated("a,0.12345678901234567\n", 5'000'001)),
            "t.csv: has more than the limit of 10000000 cells");
    refused("columns", stats(repeated(repeated("v,", 5'000'000) + "g\n", 3)),
            "t.csv: has more than the limit of 10000 columns");
    Words draws = stats("g,v\n" + repeated("a,1\nb,2\n", 1000));
    draws.insert(draws.end(), {"--draws", "100000001"});
    refused("permutations", draws, "from 1 to 100000000");
    draws.back() = "100000000";
    refused("values drawn", draws, "past the limit of 1e10");
    file("out/verdicts.json", repeated("[", 1'000'000));
    refused("nesting of results", {"report", scratch / "out"},
            "verdicts.json: nests past the limit of 32");
  }

  void pass_matrix_limits() const {
    const auto eig = [&](const std::string& start) {
      return Words{"eig", file("m.npy", start, size_t{5} << 30)};
    };
    refused("matrix order", eig(npy_file("<f8", false, "4097, 4097", "")),
            "m.npy: is past the limit of order 4096");
    refused("numbers", eig(npy_file("<f8", false, "131073, 64, 64", "")), "536870912 numbers");
    refused("npy header", eig(std::string("\x93NUMPY\2\0\0\0\0\1", 12)),
            "m.npy: has a header past the limit");
  }

  void pass_model_limits() const {
    const std::string config = "config.json";
    refused("config bytes", scan_with(config, "{", 5 << 20),
            "config.json: is larger than the limit of 4 MiB");
    refused("nesting", scan_with(config, repeated("{\"a\":", 800'000)),
            "nests past the limit of 32");
    const std::string mistral =
        R"({"model_type":"mistral","num_attention_heads":1,"intermediate_size":1,)";
    refused("layers",
            scan_with(config, mistral + R"("hidden_size":8,"num_hidden_layers":16000000})"),
            "limit of 1024 layers");
    refused("head width",
            scan_with(config, mistral + R"("hidden_size":16000000,"num_hidden_layers":1})"),
            "wider than the limit of 4096");
    refused(
        "safetensors header",
        scan_with("model.safetensors", bytes_of<std::uint64_t>({100'000'000}) + "{", 200'000'000),
        "model.safetensors: has a header past the limit");
    refused("index of shards", scan_with("model.safetensors.index.json", "{", 21 << 20),
            "limit of 20 MiB");
    const std::string legacy = read_file(source_path("tests/fuzz/seeds/pickle/legacy.bin"));
    refused("pickle opcodes",
            scan_with("pytorch_model.bin", legacy.substr(0, 15) + repeated("N", 5'000'000)),
            "pytorch_model.bin: has a pickle past the limit");
    std::string zip = read_file(source_path("tests/fuzz/seeds/pickle/deflated.bin"));
    zip.at(zip.find("PK\1\2") + 27) = 0x7F;  // the top byte of an entry's size
    refused("inflation", scan_with("pytorch_model.bin", zip),
            "pytorch_model.bin: inflates past the limit");

    TinyGpt2(8, 2, 1, 10).save(scratch / "tiny");
    const auto tokens = [&](const std::string& text) {
      return Words{"scan", scratch / "tiny", "--tokens", file("ids.txt", text)};
    };
    refused("sequences", tokens(repeated(repeated("12345 ", 129) + "\n", 100'001)),
            "line 100001 is past the limit");
    refused("sequence length", tokens(repeated("1 ", 10'000'000)), "line 1 is past the limit");
    refused("null draws", {"scan", scratch / "tiny", "--null", "1000001"}, "from 0 to 1000000");
  }

  // `words(size)` writes the input and gives the command. It needs GNU time.
  void grow(const std::string& what, size_t size, const std::function<Words(size_t)>& words) const {
    std::array<double, 2> seconds{};
    std::array<double, 2> kilobytes{};
    for (const size_t i : {0, 1}) {
      Words command = words(i == 0 ? size : 10 * size);
      command.insert(command.begin(), "qkspec");
      const Outcome result =
          run_under({.wrapper = {"time", "-f", "%e %M", "-o", scratch / "used"}}, command);
      REQUIRE(result.status == 0);
      std::istringstream(read_file(scratch / "used")) >> seconds[i] >> kilobytes[i];
    }
    fmt::print("| {} | {} | {:.2f} → {:.2f} | {:.0f} → {:.0f} |\n", what, size, seconds[0],
               seconds[1], kilobytes[0] / 1000, kilobytes[1] / 1000);
    CHECK(kilobytes[1] < 10 * kilobytes[0]);
  }

  bool timed = false;
};

TEST_CASE_METHOD(Files, "tables past a limit are refused") { pass_table_limits(); }
TEST_CASE_METHOD(Files, "matrices past a limit are refused") { pass_matrix_limits(); }
TEST_CASE_METHOD(Files, "models and tokens past a limit are refused") { pass_model_limits(); }

TEST_CASE_METHOD(Files, "a table of short cells at the limit fits under the cap") {
  run_at_cell_limit([](size_t i) { return i % 2 == 0   ? "1,2\n"
                                          : i % 3 == 0 ? "3,5\n"
                                                       : "2,2\n"; },
                    {{"pearson", "--x=x", "--y=y"}});
}

TEST_CASE_METHOD(Files, "a run that fits under the cap can save its state, and resume") {
  // 11 million parameters.
  Words train{"train",
              "--text",
              source_path("LICENSE"),
              "--vocabulary=300",
              "--heads=20",
              "--layers=2",
              "--batch=1",
              "--context=16",
              "--threads=2",
              "-o",
              scratch / "run.csv",
              "--save",
              scratch / "model",
              "--steps",
              "1"};
  CHECK(run_capped(train).status == 0);
  train.back() = "2";
  const Outcome resumed = run_capped(train);
  CHECK(resumed.status == 0);
  CHECK_HAS(resumed.err, "at step 1\n");
}

TEST_CASE_METHOD(Files, "every procedure fits under the cap with the longest cells", "[.largest]") {
  stats::Random random(0);
  const auto number = [&] { return fmt::format("{:.23f}", random.uniform()); };
  run_at_cell_limit([&](size_t) { return number() + ',' + number() + '\n'; },
                    {{"spearman", "--x=x", "--y=y"},
                     {"bootstrap", "--value=x", "--cluster=y", "--draws=100"},
                     {"adjust", "--value=x"},
                     {"adjust", "--value=x", "--json"}});
  run_at_cell_limit([&](size_t i) { return fmt::format("{},{:025}\n", number(), i % 2); },
                    {{"mann-whitney", "--value=x", "--group=y"},
                     {"permutation", "--value=x", "--group=y", "--draws=2"}});
}

TEST_CASE_METHOD(Files, "the time of each refusal", "[.measure]") {
  timed = true;
  fmt::print("| limit | seconds |\n");
  pass_table_limits();
  pass_matrix_limits();
  pass_model_limits();
}

TEST_CASE_METHOD(Files, "time and memory at ten times the size", "[.measure]") {
  fmt::print("| command | size | seconds | MB |\n");
  stats::Random random(0);
  for (const Words& options : {Words{"mann-whitney", "--value", "x", "--group", "g"},
                               {"permutation", "--value", "x", "--group", "g", "--draws", "2000"},
                               {"spearman", "--x", "x", "--y", "y"},
                               {"bootstrap", "--value", "x", "--draws", "2000"},
                               {"adjust", "--value", "x"}}) {
    grow("stats " + options[0] + ", rows", 50'000, [&](size_t rows) {
      std::string csv = "g,x,y\n";
      for (size_t row = 0; row < rows; ++row)
        csv += fmt::format("{},{},{}\n", row % 2, random.uniform(), random.normal());
      Words words{"stats", options[0], file("t.csv", csv)};
      words.insert(words.end(), options.begin() + 1, options.end());
      return words;
    });
  }
  const auto matrices = [&](size_t count, size_t order) {
    std::vector<double> values(count * order * order);
    for (double& value : values) value = random.normal();
    return Words{"eig",
                 file("m.npy", npy_file("<f8", false, fmt::format("{0}, {1}, {1}", count, order),
                                        bytes_of(values)))};
  };
  grow("eig, matrices of order 64", 1000, [&](size_t count) { return matrices(count, 64); });
  grow("eig, order of 8 matrices", 64, [&](size_t order) { return matrices(8, order); });
  const auto scan = [&](size_t layers, size_t sequences) {
    TinyGpt2(192, 12, layers, 1000).save(scratch / "tiny");
    return Words{"scan",        scratch / "tiny",
                 "--sequences", std::to_string(sequences),
                 "-o",          scratch / fmt::format("{}.csv", layers)};
  };
  grow("scan, sequences", 200, [&](size_t sequences) { return scan(2, sequences); });
  grow("scan, layers of 12 heads", 12, [&](size_t layers) { return scan(layers, 20); });
  grow("report, layers of 12 heads", 12, [&](size_t layers) {
    return Words{"report", scratch / fmt::format("{}.csv", layers)};
  });
}

}  // namespace
}  // namespace qkspec::test
