// Training on text: reading it, holding some out, and the saved model against `scan`.
#include <numeric>
#include <set>

#include "qk/scan/scan.hpp"
#include "qk/support/digest.hpp"
#include "qk/table/csv.hpp"
#include "qk/table/provenance.hpp"
#include "qk/train/data/corpus.hpp"
#include "qk/train/state.hpp"
#include "qk/train/training.hpp"
#include "tests/support/catch.hpp"
#include "tests/support/support.hpp"
#include "tests/train/samples.hpp"

namespace qkspec::test {
namespace {

using std::size_t;

std::string prose(size_t words, std::uint64_t seed = 0) {
  const std::array syllables{"ka",  "lo",  "mi", "né", "su",  "ter",
                             "bra", "quo", "zy", "dh", "“w”", "5"};
  stats::Random random(seed);
  std::string text;
  for (size_t word = 0; word < words; ++word) {
    for (size_t n = 1 + random.below(3); n > 0; --n)
      text += syllables.at(random.below(syllables.size()));
    text += random.below(9) == 0 ? ".\n" : " ";
  }
  return text;
}

struct SmallRun {
  SmallRun() {
    write_file(scratch / "a.txt", prose(4000));
    options.recipe.shape = kOddShape;
    options.recipe.positions = Positions::Rope;
    options.texts = {scratch / "a.txt"};
    options.steps = 6;
    options.eval_every = 3;
  }
  [[nodiscard]] train::Corpus corpus(const std::string& bytes) const {
    write_file(scratch / "other.txt", bytes);
    return {train::TextFiles({scratch / "other.txt"}), std::nullopt, kOddShape};
  }
  [[nodiscard]] Outcome command(std::vector<std::string> more) const {
    more.insert(more.begin(), {"qkspec", "train", "--positions", "ape", "--steps", "0"});
    return run(more);
  }

  Scratch scratch;
  train::RunOptions options = train::text_defaults();
};

TEST_CASE_METHOD(SmallRun, "a scan of the saved series gives the run table's rows") {
  options.recipe.positions =
      GENERATE(Positions::Ape, Positions::Rope, Positions::Alibi, Positions::None);
  options.recipe.variant.rate = 0.5;  // so that gains and biases move during the warm-up
  options.save = scratch / "model";
  options.save_every = 3;
  const Table run = train_run(options, std::nullopt);
  const Table heads = scan::run_scan({.models = {scratch / "model"}}, std::nullopt).heads;
  REQUIRE(heads.rows() >= 3 * kOddShape.all_heads());
  for (size_t row = 0; row < 3 * kOddShape.all_heads(); ++row) {
    const size_t at = row / kOddShape.all_heads();
    CHECK(heads.text("revision", row) == "checkpoint-" + run.text("step", at));
    CHECK_NEAR(heads.numbers("icl_score")[row], run.numbers("icl_score")[at], 1e-5);
    for (const char* measure : {"prev", "ind", "dir_frac", "D_head", "rope_imag_frac"}) {
      if (measure == std::string("rope_imag_frac") && !heads.has(measure)) continue;
      const std::string column = fmt::format("{}_{}_{}", measure, row / 3 % 3, row % 3);
      CAPTURE(column, at);
      CHECK_NEAR(heads.numbers(measure)[row], run.numbers(column)[at], 2e-6);
    }
  }
  CHECK(heads.has("rope_imag_frac") == (options.recipe.positions == Positions::Rope));
  options.recipe.seed = 1;
  CHECK_FAILS(train_run(options, std::nullopt), "is a checkpoint of another run");
}

TEST_CASE_METHOD(SmallRun, "a text run carries on bit for bit, on any number of threads") {
  options.recipe.arm = train::Arm::Imag;
  options.recipe.shape.batch = 7;
  with_threads(1, [&] { train_run(options, scratch / "whole.csv"); });
  options.steps = 4;
  with_threads(3, [&] { train_run(options, scratch / "parts.csv"); });
  options.steps = 6;
  with_threads(2, [&] { train_run(options, scratch / "parts.csv"); });
  CHECK(read_file(scratch / "parts.csv") == read_file(scratch / "whole.csv"));

  const train::Recipe stated = train::recipe_of(read_csv(scratch / "whole.csv"), 0);
  CHECK(stated == train::PreparedRun(options).recipe());
  CHECK(stated.text->digest == sha256(prose(4000)));
  CHECK_HAS(read_provenance(scratch / "whole.csv")->text("sentencepiece", 0), ".");

  train::State state = train::load_state(scratch / "parts.csv.state");
  state.finished = false;
  save_state(scratch / "parts.csv.state", state, state.parameters, state.optimiser);
  write_file(scratch / "a.txt", prose(4000, 1));
  std::filesystem::remove(scratch / "parts.csv");
  CHECK_FAILS(train_run(options, scratch / "parts.csv"), "holds an unfinished run");
}

TEST_CASE_METHOD(SmallRun, "a range of seeds on text gives the tables of single runs") {
  options.last_seed = 1;
  run_training(options, scratch / "runs");
  options.last_seed.reset();
  options.recipe.seed = 1;
  const Table formation = read_csv(scratch / "runs/formation.csv");
  CHECK(read_file(scratch / "runs" / formation.text("table", 1)) ==
        to_csv(train_run(options, std::nullopt)));

  write_file(scratch / "a.txt", prose(4000, 1));
  options.last_seed = 2;
  CHECK_FAILS(run_training(options, scratch / "runs"), "holds another run");
  run_training(options, scratch / "others");
  run({"qkspec", "report", scratch / "runs", scratch / "others", "-o", scratch / "both.html"});
  for (const std::uint64_t seed : {0, 1})
    CHECK_HAS(read_file(scratch / "both.html"), "a.txt (" + sha256(prose(4000, seed)).substr(0, 4));
}

TEST_CASE_METHOD(SmallRun, "line ends, indentation and a byte-order mark change no token") {
  const std::string clean = prose(4000);
  std::string windows = "\xEF\xBB\xBF \t";
  for (const char c : clean) windows += c == '\n' ? "\r\n\r\n    " : std::string(1, c);
  const train::Corpus expected = corpus(clean);
  CHECK(expected.tokens[0] == expected.vocabulary.first_token());
  const train::Corpus found = corpus(windows);
  CHECK((found.tokens == expected.tokens));
  CHECK(found.text.vocabulary_digest == expected.text.vocabulary_digest);
}

TEST_CASE("passages hold every word once, and never split a character") {
  stats::Random random(3);
  std::string text;
  std::string squeezed;
  for (size_t i = 0; i < 5000; ++i) {
    const std::string character = std::array{"a", "é", "語"}.at(random.below(3));
    text += character + (i < 2500 && random.below(5) == 0 ? " \r\n\t" : "");
    squeezed += character;
  }
  std::string joined;
  train::for_each_passage(text, 700, [&](std::string&& passage) {
    CHECK(passage.size() < 704);
    CHECK((passage.starts_with("a") || passage.starts_with("é") || passage.starts_with("語")));
    CHECK((passage.back() != ' ' && passage.find("  ") == std::string::npos));
    std::erase(passage, ' ');
    joined += passage;
  });
  CHECK(joined == squeezed);
}

TEST_CASE_METHOD(SmallRun, "no batch touches held-out text, and batches reach all the rest") {
  train::Corpus numbered = corpus(prose(4000));
  std::iota(numbered.tokens.begin(), numbered.tokens.end(), 0);
  std::set<train::Token> held;
  for (const train::Sequence& window : numbered.held_out())
    held.insert(window.tokens.begin(), window.tokens.end());
  CHECK_NEAR(static_cast<double>(held.size()) / static_cast<double>(numbered.tokens.size()), 0.01,
             0.003);
  std::set<train::Token> seen;
  for (size_t step = 0; step < 2000; ++step) {
    for (const train::Sequence& window : numbered.batch(0, step))
      seen.insert(window.tokens.begin(), window.tokens.end());
  }
  CHECK(std::ranges::none_of(held, [&](train::Token token) { return seen.contains(token); }));
  CHECK(seen.size() > numbered.tokens.size() * 98 / 100);
}

TEST_CASE_METHOD(SmallRun, "a text that is much unknown is refused, with a remedy that works") {
  stats::Random random(1);
  std::string text;
  for (size_t i = 0; i < 6000; ++i) {
    const size_t code = random.below(400);
    text += {'\xE5', static_cast<char>(0x80 + code / 64), static_cast<char>(0x80 + code % 64)};
  }
  write_file(scratch / "han.txt", text);
  const auto trained = [&](const char* file, const std::string& vocabulary) {
    return command(
        {"--text", scratch / file, "--vocabulary", vocabulary, "--context", "20", "--layers", "1"});
  };
  // One unknown token may stand for half of a text.
  write_file(scratch / "half.txt", text + prose(3000));
  write_file(scratch / "known.model", corpus(prose(4000)).vocabulary.model());
  for (const auto& [file, vocabulary] : {std::pair<const char*, std::string>{"han.txt", "100"},
                                         {"half.txt", scratch / "known.model"}}) {
    const Outcome refused = trained(file, vocabulary);
    CHECK(refused.status == 2);
    const size_t at = refused.err.find("give --vocabulary ");
    REQUIRE(at != std::string::npos);
    CHECK(trained(file, std::to_string(std::stoi(refused.err.substr(at + 18)))).status == 0);
  }
  std::string marked;
  for (const char c : prose(3000)) marked += c == ' ' ? " <unk> " : std::string(1, c);
  write_file(scratch / "marked.txt", marked);
  CHECK_HAS(trained("marked.txt", "4000").err, "take those out of the text");
}

TEST_CASE_METHOD(SmallRun, "settings that would not do what they say are refused") {
  CHECK_HAS(command({"--penalty=free", "--vocabulary=8", "--stop-after-formation=0"}).err,
            "no step of formation can be given");
  CHECK_HAS(command({"--penalty=free", "--heads-every=30"}).err, "a multiple of 100");
}

TEST_CASE_METHOD(SmallRun, "what cannot be trained on is refused with its remedy") {
  const std::string text = scratch / "a.txt";
  write_file(scratch / "short.txt", prose(20));
  write_file(scratch / "blank.txt", " \n\n");
  write_file(scratch / "binary.txt", std::string("\x89PNG\r\n\x1A\n\0\0", 10) + prose(4000));
  write_file(scratch / "stray.txt", "é\n\xE9" + prose(4000));
  write_file(scratch / "lines.txt", "{\"text\": \"a\\nb\"}\n{\"text\": \"c\"}\n");
  write_file(scratch / "list.txt", "[\n  {\n    \"body\": \"a\"\n  }\n]\n");
  write_file(scratch / "page.txt", "<!DOCTYPE html>\n<p>" + prose(4000));
  write_file(scratch / "rows.csv", "id,text\n1," + prose(4000));
  const std::vector<std::pair<std::vector<std::string>, std::string>> cases{
      {{"--text", scratch / "stray.txt"}, "stray.txt: line 2 is not UTF-8"},
      {{"--text", scratch / "lines.txt"}, "lines.txt: is JSON or JSON Lines"},
      {{"--text", scratch / "list.txt"}, "list.txt: is JSON"},
      {{"--text", scratch / "page.txt"}, "page.txt: is HTML"},
      {{"--text", scratch / "rows.csv"}, "rows.csv: is a table"},
      {{"--text", scratch / "short.txt"}, "short.txt: is too short"},
      {{"--text", scratch / "blank.txt"}, "blank.txt: has no text"},
      {{"--text", scratch / "binary.txt"}, "binary.txt: line 1 is not UTF-8"},
      {{"--text", scratch.path}, "is a folder"},
      {{"--text", text, "--vocabulary", text}, "is not a SentencePiece model"},
      {{"--text", text, "--layers", "256", "--heads", "256"}, "GB of memory"},
      {{"--text", text, "--rotary", "0.3"}, "a multiple of 0.0625"},
      {{"--text", text, "--streams", "paper"}, "leave it out"},
      {{"--text", text, "--save-every", "5"}, "add --save DIR"},
      {{"--text", text, "-o", text}, "would replace the command's own input"}};
  for (const auto& [words, message] : cases) {
    const Outcome result = command(words);
    CHECK(result.status == 2);
    CHECK_HAS(result.err, message);
  }
  const Outcome many = run_under(
      {.stop_when =
           [](const std::string& err) { return err.find("by heart") != std::string::npos; }},
      {"qkspec", "train", "--text", text});
  CHECK_HAS(many.err, "passes over it");
}

TEST_CASE(
    "the experiment's vocabulary is the one under data, and no other text passes for its own") {
  const Path vocabulary = source_path("data/text-vocabulary.model");
  const train::Recipe recipe = train::text_recipe(Positions::Rope, train::Arm::Free);
  CHECK(recipe.text->vocabulary_digest == sha256(read_file(vocabulary)));
  CHECK_FAILS(
      train_run({.recipe = recipe, .texts = {source_path("LICENSE")}, .vocabulary = vocabulary},
                std::nullopt),
      "where this run needs 53c8ebe0");
}

TEST_CASE("a vocabulary with a damaged token is refused by name") {
  std::string model = read_file(source_path("data/text-vocabulary.model"));
  SECTION("a token that starts with a zero byte") { model.at(model.find("▁the")) = '\0'; }
  SECTION("an ordinary token under the unknown one's name") {
    model.replace(model.find("<unk>"), 5, "<was>");
    model.replace(model.find("\x05▁is") + 1, 5, "<unk>");
  }
  CHECK_FAILS(train::Vocabulary(model, "v.model"), "v.model: is not a SentencePiece model");
}

TEST_CASE("on text, induction has formed only once there is an induction head too") {
  Table run;
  run.set("step", std::vector<double>{0, 50, 100, 150});
  run.set("icl_score", std::vector<double>{0, -1.5, -0.9, -1});
  run.set("ind_best", std::vector<double>{0, 0.1, 0.3, 0.25});
  CHECK(schema::formation_step(run) == 150);
}

}  // namespace
}  // namespace qkspec::test
