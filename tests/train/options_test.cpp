// Ranges of seeds, saved models, and state that an earlier release wrote.
#include <random>
#include <thread>

#include "qk/scan/scan.hpp"
#include "qk/table/csv.hpp"
#include "qk/train/export.hpp"
#include "qk/train/state.hpp"
#include "qk/train/trainer.hpp"
#include "qk/train/training.hpp"
#include "stats/random.hpp"
#include "tests/support/catch.hpp"
#include "tests/support/support.hpp"
#include "tests/train/samples.hpp"

namespace qkspec::test {
namespace {

TEST_CASE("a range of seeds gives the tables of single runs, and a row each") {
  const Scratch scratch;
  train::RunOptions options{.recipe = {Positions::Rope, train::Arm::Sym, 3, {.weight = 2}},
                            .steps = 1};
  options.last_seed = 4;
  run_training(options, scratch.path);
  options.last_seed.reset();
  options.recipe.seed = 4;
  CHECK(read_file(scratch / "rope_sym_weight-2_seed4.csv") ==
        to_csv(train_run(options, std::nullopt)));
  options.recipe = {};
  options.last_seed = 0;
  run_training(options, scratch.path);
  const Table formation = read_csv(scratch / "formation.csv");
  CHECK(formation.numbers("seed") == std::vector<double>{3, 4, 0});
  CHECK(formation.numbers("weight") == std::vector<double>{2, 2, 10});
  CHECK(formation.numbers("formation_step") == std::vector(3, HUGE_VAL));
}

TEST_CASE("--small gives way to any other option, and --rotary 0 is --positions none") {
  using Keywords = std::map<std::string, std::vector<std::string>>;
  const auto asked = [](const Keywords& given) {
    return arguments_of(train::read_run_options(given));
  };
  CHECK(asked({{"small", {""}}}) == asked({{"positions", {"rope"}},
                                           {"penalty", {"free"}},
                                           {"heads", {"2"}},
                                           {"context", {"128"}},
                                           {"batch", {"16"}},
                                           {"rate", {"0.003"}},
                                           {"eval_every", {"20"}}}));
  CHECK(
      asked({{"small", {""}}, {"heads", {"4"}}, {"rate", {"0.001"}}, {"eval_every", {"7"}}}) ==
      "train --positions rope --penalty free --seed 0 --context 128 --batch 16 --eval-every 7 --steps 6000");
  const Keywords none{{"positions", {"none"}}, {"penalty", {"free"}}};
  CHECK(asked({{"rotary", {"0"}}, {"penalty", {"free"}}}) == asked(none));

  const train::Recipe recipe = train::read_run_options(none).recipe;
  Table table;
  Row row = train::label_columns(recipe);
  std::ranges::copy(train::setting_columns(recipe), std::back_inserter(row));
  table.append(row);
  CHECK(table.numbers("rotary")[0] == 0);
  CHECK(train::recipe_of(table, 0) == recipe);
}

TEST_CASE("runs that never formed rank last in formation.csv, also in that of an earlier release") {
  const Scratch scratch;
  write_file(scratch / "formation.csv",
             "positions,arm,seed,formation_step,last_step,table\n"
             "ape,free,0,500,500,a.csv\nape,free,1,600,600,b.csv\nape,sym,2,,6000,c.csv\n");
  REQUIRE(run({"qkspec", "train", "--small", "--positions", "ape", "--penalty", "sym", "--seed",
               "0-1", "--steps", "1", "-o", scratch.path})
              .status == 0);
  const Outcome test = run({"qkspec", "stats", "mann-whitney", scratch / "formation.csv", "--value",
                            "formation_step", "--group", "arm", "--alternative", "less", "--json"});
  CHECK(test.err.find("left out") == std::string::npos);
  CHECK_HAS(test.out, "0.1");  // one of the ten ways to choose two runs of five
}

TEST_CASE("two ranges that train into one folder at once both keep their rows") {
  const Scratch scratch;
  const auto train_arm = [&](const char* arm) {
    return run({"qkspec", "train", "--positions", "ape", "--penalty", arm, "--seed", "0-1",
                "--steps", "2", "-o", scratch.path})
        .status;
  };
  std::thread other(train_arm, "sym");
  const int status = train_arm("free");
  other.join();
  CHECK(status == 0);
  CHECK(read_csv(scratch / "formation.csv").rows() == 4);
}

TEST_CASE("a scan of a saved model sees what the trainer does") {
  const Scratch scratch;
  train::Trainer trainer(
      {.positions = GENERATE(Positions::Ape, Positions::Rope, Positions::Alibi, Positions::None),
       .shape = GENERATE(train::Shape{}, train::Shape{3, 3, 130, 1, 64, 0.5})});
  stats::Random random(1);
  for (float& value : trainer.parameters.values) value += static_cast<float>(0.1 * random.normal());
  export_model(scratch / "model", trainer.parameters);

  train::Batch probe(1, {std::vector<train::Token>(129)});  // the scan's first
  std::mt19937 engine(0);
  for (std::size_t t = 1; t <= 64; ++t)
    probe[0].tokens[t] = probe[0].tokens[t + 64] = engine() % 64;
  double loss = 0;
  double prev = 0;
  trainer.inspect(probe, false, [&](std::size_t, train::Pass& pass) {
    for (std::size_t t = 65; t < 128; ++t) loss += pass.losses()[t] / 63;
    for (std::size_t t = 65; t <= 128; ++t) prev += pass.attention(6).at(t, t - 1) / 64;
  });
  const Table heads =
      scan::run_scan({.models = {scratch / "model"}, .sequences = 1}, std::nullopt).heads;
  CHECK_NEAR(heads.numbers("induction_loss")[0], loss, 1e-5);
  CHECK_NEAR(heads.numbers("prev")[6], prev, 1e-6);

  write_file(scratch / "other/config.json", R"({"model_type": "gpt2"})");
  CHECK_FAILS(train::exported_files(scratch / "other"), "holds another kind of model");
}

TEST_CASE("the state of a default run has the identity and the columns of format 1") {
  const Scratch scratch;
  train_run({.recipe = {Positions::Rope, train::Arm::Imag, 2}, .steps = 1}, scratch / "run.csv");
  const train::State state = train::load_state(scratch / "run.csv.state");
  CHECK(state.identity == "--positions rope --penalty imag --seed 2 --eval-every 100");
  const std::string released = read_file(source_path("data/record/runs/rope_imag_seed0.csv"));
  CHECK(to_csv(state.rows).starts_with(released.substr(0, released.find('\n') + 1)));
}

TEST_CASE("a run that ends at formation promises no time") {
  const Outcome result =
      run_under({.stop_when = [](const std::string& err) { return err.ends_with('\n'); }},
                {"qkspec", "train", "--positions", "ape", "--penalty", "free",
                 "--stop-after-formation", "0"});
  CHECK_HAS(result.err, "so far");
  CHECK(result.err.find("left") == std::string::npos);
}

}  // namespace
}  // namespace qkspec::test
