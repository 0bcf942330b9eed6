#include "qk/train/run.hpp"

#include <cmath>

#include "qk/table/csv.hpp"
#include "qk/table/provenance.hpp"
#include "qk/train/data/task.hpp"
#include "qk/train/source.hpp"
#include "qk/train/state.hpp"
#include "tests/support/catch.hpp"
#include "tests/support/support.hpp"
#include "tests/train/samples.hpp"

namespace qkspec::test {
namespace {

using namespace train;
using std::size_t;

TEST_CASE("the model has the paper's size and start") {
  CHECK(Parameters::count({Positions::Ape}) == 182'080);
  CHECK(Parameters::count({Positions::Rope}) == 149'312);
  const Parameters start = initial_parameters({});
  double squares = 0;
  for (size_t i = 0; i < start.embedding.size(); ++i)
    squares += start.embedding.data[i] * start.embedding.data[i];
  CHECK_NEAR(std::sqrt(squares / static_cast<double>(start.embedding.size())), 0.8 / std::sqrt(128),
             1e-3);
  CHECK((start.unembedding.norm_gain[5] == 1 && start.layers[1].out.bias[5] == 0));
  CHECK(Trainer({Positions::Ape, Arm::Sym}).parameters.values == start.values);
  CHECK(initial_parameters({.seed = 1}).values != start.values);
  CHECK((learning_rate({}, 0) == 0 && learning_rate({}, 100) == 5e-4 &&
         learning_rate({}, 5000) == 1e-3));
  CHECK_NEAR(schema::kFormationLoss, (std::log(64) + 0.15) / 2, 1e-15);
}

TEST_CASE("parameters keep the order that saved training state has") {
  const Parameters parameters(Recipe{Positions::Rope});
  std::string order;
  const float* next = parameters.values.data();
  for (const auto& [name, role, tensor] : parameters.tensors) {
    CHECK(tensor.data == next);
    next += tensor.size();
    if (!name.starts_with("layers.1")) order += name + ' ';
  }
  CHECK(
      order ==
      "embedding layers.0.norm.weight layers.0.norm.bias layers.0.qkv.weight layers.0.qkv.bias layers.0.out.weight layers.0.out.bias norm.weight norm.bias unembedding.weight unembedding.bias ");
}

TEST_CASE("each sequence follows a function of its own, with a tenth noise") {
  double noise = 0;
  size_t broken = 0;
  size_t merges = 0;
  for (const Sequence& sequence : task_batch({}, 0, 0)) {
    std::array<int, 64> function{};
    function.fill(-1);
    for (size_t t = 1; t < 256; ++t) {
      noise += sequence.noise[t] ? 1 : 0;
      int& value = function[sequence.tokens[t - 1]];
      if (sequence.noise[t]) continue;
      broken += value >= 0 && value != sequence.tokens[t] ? 1 : 0;
      merges +=
          value < 0 && std::count(function.begin(), function.end(), sequence.tokens[t]) > 0 ? 1 : 0;
      value = sequence.tokens[t];
    }
  }
  CHECK(broken == 0);
  CHECK(merges > 0);  // not a permutation
  CHECK_NEAR(noise / 64 / 255, 0.1, 0.01);
  CHECK(task_batch({}, 0, 0)[0].tokens != task_batch({}, 0, 1)[0].tokens);
  CHECK(task_batch({}, 0, 0)[0].tokens != task_evaluation_batch({})[0].tokens);
}

TEST_CASE("tied heads stay exactly symmetric, and the placebo's rotation is orthogonal") {
  Trainer tied({Positions::Ape, Arm::Tied});
  tied.optimiser.step = 200;
  const Batch batch{task_batch({}, 0, 0)[0]};
  for (int step = 0; step < 3; ++step) tied.step(batch);
  Table row;
  row.append(evaluate_task(tied, batch));
  CHECK(row.numbers("dir_frac_1_3")[0] < 1e-7);

  const Constraint placebo({.arm = Arm::Placebo});
  Matrix gram(128, 128);
  add_transposed_product(gram.view(), placebo.rotation(), placebo.rotation());
  for (size_t j = 0; j < 128; ++j) CHECK_NEAR(gram.view().at(70, j), j == 70 ? 1 : 0, 1e-6);
  CHECK(std::abs(placebo.rotation().at(70, 70)) < 0.5);
}

TEST_CASE("a run carries on bit for bit, on any number of threads") {
  const Scratch scratch;
  RunOptions options{.recipe = {Positions::Rope,
                                Arm::Imag,
                                2,
                                {.streams = GENERATE(Streams::Own, Streams::Paper)}},
                     .steps = 7,
                     .eval_every = 2};
  with_threads(1, [&] { train_run(options, scratch / "whole.csv"); });
  options.steps = 3;
  with_threads(3, [&] {
    CHECK(train_run(options, scratch / "parts.csv").numbers("step") ==
          std::vector<double>{0, 2, 3});
  });
  options.steps = 7;
  with_threads(2, [&] { train_run(options, scratch / "parts.csv"); });
  CHECK(read_file(scratch / "parts.csv") == read_file(scratch / "whole.csv"));
  CHECK(load_state(scratch / "parts.csv.state").parameters ==
        load_state(scratch / "whole.csv.state").parameters);
  CHECK(!read_provenance(scratch / "parts.csv")->text("instruction_set", 0).empty());

  options.steps = 4;
  CHECK(train_run(options, scratch / "parts.csv").rows() == 3);
  CHECK(load_state(scratch / "parts.csv.state").optimiser.step == 7);
  options.steps = 5;
  CHECK_FAILS(train_run(options, scratch / "parts.csv"), "already past step 5");
}

TEST_CASE("an interrupted run has its state on disk, which nothing else may take") {
  const Scratch scratch;
  const Path output = scratch / "run.csv";
  const Path saved = scratch / "run.csv.state";
  RunOptions options{.steps = 2, .eval_every = 2};
  train_run(options, output);
  State state = load_state(saved);
  state.finished = false;
  const auto store = [&] { save_state(saved, state, state.parameters, state.optimiser); };

  SECTION("another run is refused") {
    store();
    options.recipe.seed = 1;
    CHECK_FAILS(train_run(options, output), "holds another run");
    std::filesystem::remove(output);
    CHECK_FAILS(train_run(options, output),
                "holds an unfinished run with --positions ape --penalty free --seed 0");
  }
  SECTION("damage is noticed") {
    std::string bytes = read_file(saved);
    bytes[5000] ^= 1;
    write_file(saved, bytes);
    CHECK_FAILS(train_run(options, output), "run.csv.state: is damaged");
  }
  SECTION("divergence stops it, and keeps the table") {
    const std::string before = read_file(output);
    state.parameters.back() = INFINITY;
    store();
    options.steps = 4;
    CHECK_FAILS(train_run(options, output), "training diverged at step 2");
    CHECK(read_file(output) == before);
  }
  SECTION("it ends the given number of steps after formation") {
    state.rows.set("ce_pred", std::vector{4.0, 2.1});
    store();
    options.steps = 100;
    options.stop_after_formation = 3;
    CHECK(train_run(options, output).numbers("step") == std::vector<double>{0, 2, 4, 5});
  }
  SECTION("it ends at a loss, or after formation if that is later") {
    state.rows.set("ce_pred", std::vector{4.0, 2.1});
    store();
    options.steps = 6;
    options.stop_at_loss = 2.2;
    CHECK(train_run(options, output).numbers("step").back() == 2);
    options.stop_after_formation = 2;
    CHECK(train_run(options, output).numbers("step").back() == 4);
    options.stop_at_loss = 0.5;
    CHECK(train_run(options, output).numbers("step").back() == 6);
  }
  SECTION("per-head columns can be thinned, which changes nothing else") {
    options.steps = 6;
    const Table whole = train_run(options, output);
    options.heads_every = 4;
    const Table thin = train_run(options, output);
    CHECK(thin.numbers("ce_pred") == whole.numbers("ce_pred"));
    CHECK(std::isnan(thin.numbers("D_head_1_3")[1]));
    for (const size_t row : {0, 2, 3})
      CHECK(thin.numbers("D_head_1_3")[row] == whole.numbers("D_head_1_3")[row]);
  }
}

TEST_CASE("a table, its state and a saved model belong to one run") {
  const Scratch scratch;
  const Path output = scratch / "run.csv";
  RunOptions options{.recipe = {.shape = kOddShape}, .steps = 2, .save = scratch / "model"};
  train_run(options, output);
  const std::string table = read_file(output);
  const std::string weights = read_file(scratch / "model/model.safetensors");

  RunOptions other = options;
  other.recipe.seed = 1;
  CHECK_FAILS(train_run(other, scratch / "new.csv"), "model: holds the model of another run");
  other.save.reset();
  CHECK_FAILS(train_run(other, output), "run.csv: holds another run");
  std::filesystem::remove(scratch / "run.csv.state");
  CHECK_FAILS(train_run(other, output), "run.csv: holds another run");
  for (const Path& held : {output, scratch / "model/"}) {
    const OutputLock lock(held);
    CHECK_FAILS(train_run(options, output), "another run is writing it");
  }
  options.steps = 1;
  CHECK_FAILS(train_run(options, std::nullopt), "trained further, to step 2");
  CHECK_FAILS(train_run(options, output), "as far as step 2, and would lose rows");
  const std::string config = read_file(scratch / "model/config.json");
  write_file(scratch / "model/config.json",
             std::string(config).replace(config.find("_qkspec_step"), 1, "x"));
  CHECK_FAILS(train_run(options, std::nullopt), "holds this model at an unknown step");
  write_file(scratch / "model/config.json", config);
  CHECK(read_file(output) == table);
  CHECK(read_file(scratch / "model/model.safetensors") == weights);
  options.steps = 3;
  CHECK(train_run(options, output).numbers("step").back() == 3);
  std::filesystem::remove(output);
  CHECK(train_run(other, output).numbers("seed")[0] == 1);
}

TEST_CASE("a table without its state loses no rows, however the run would be shortened") {
  const Scratch scratch;
  const Path output = scratch / "run.csv";
  const RunOptions whole{.steps = 4, .eval_every = 1};
  train_run(whole, output);
  std::filesystem::remove(scratch / "run.csv.state");
  Table formed = read_csv(output);
  formed.set(column::kCePred, std::vector<double>{4, 4, 1, 1, 1});
  write_file(output, to_csv(formed));
  RunOptions options = whole;
  SECTION("by forming") { options.stop_after_formation = 1; }
  SECTION("by a loss") { options.stop_at_loss = 2; }
  SECTION("by fewer evaluations") { options.eval_every = 2; }
  CHECK_FAILS(train_run(options, output), "would lose rows");
  CHECK(read_file(output) == to_csv(formed));
  CHECK(train_run(whole, output).rows() == 5);
}

TEST_CASE("a run that is killed resumes to the same table") {
  const Scratch scratch;
  RunOptions options{.steps = 12, .eval_every = 5, .seconds_between_saves = 0};
  const std::string whole = to_csv(train_run(options, std::nullopt));
  // The child is the test itself again, since only the library can save at every step.
  const ScopedVariable where("QKSPEC_TEST_CHILD_OUTPUT", scratch / "run.csv");
  const Outcome child = run({"test-train", "[child]"},
                            [&] { return std::filesystem::exists(scratch / "run.csv.state"); });
  CHECK(child.status == -9);
  CHECK(!std::filesystem::exists(scratch / "run.csv"));
  CHECK(to_csv(train_run(options, scratch / "run.csv")) == whole);
}

TEST_CASE("the run that the test above kills", "[.][child]") {
  const char* output = std::getenv("QKSPEC_TEST_CHILD_OUTPUT");
  REQUIRE(output != nullptr);
  train_run({.steps = 12, .eval_every = 5, .seconds_between_saves = 0}, output);
}

TEST_CASE("on the paper's streams a run follows the author's") {
  // The author's ape sym run of seed 4, at steps 0 and 100.
  const Table run = train_run(
      {.recipe = {Positions::Ape, Arm::Sym, 4, {.streams = Streams::Paper}}, .steps = 100},
      std::nullopt);
  CHECK_NEAR(run.numbers("ce_pred")[0], 4.441319, 1e-5);
  CHECK_NEAR(run.numbers("ce_pred")[1], 3.387543, 1e-5);
  CHECK(run.text("streams", 0) == "paper");
}

TEST_CASE("the rate scales the first move, and biases that are off stay 0") {
  const auto trained = [](const Variant& variant) {
    Trainer trainer({Positions::Rope, Arm::Free, 0, variant});
    trainer.optimiser.step = 200;
    trainer.step({task_batch({}, 0, 0)[0]});
    const float* bias = trainer.parameters.layers[1].qkv.linear.bias;
    return std::array{bias[96], bias[96 + 32], bias[96 + 64]};  // head 1.1's query, key and value
  };
  const auto plain = trained({});
  CHECK((plain[0] != 0 && plain[1] != 0));
  CHECK_NEAR(trained({.rate = 3e-3})[2] / plain[2], 3, 1e-5);
  const auto banned = trained({.qk_bias = QkBias::Off});
  CHECK((banned[0] == 0 && banned[1] == 0 && banned[2] != 0));
}

TEST_CASE("the recorded runs start as this trainer does") {
  for (const auto& [positions, arm] :
       {std::pair{Positions::Ape, Arm::Sym}, {Positions::Rope, Arm::Imag}}) {
    const Table recorded = read_csv(source_path(
        fmt::format("data/record/runs/{}_{}_seed0.csv", kPositions.of(positions), kArms.of(arm))));
    const Table fresh =
        train_run({.recipe = {positions, arm}, .steps = 20, .eval_every = 20}, std::nullopt);
    for (const Column& column : fresh.columns()) {
      CAPTURE(column.name);
      // Instruction sets round differently, and D_head jumps where two eigenvalues meet.
      if (recorded.has(column.name) && column.not_numeric.empty() && !std::isnan(column.numbers[1]))
        CHECK_NEAR(recorded.numbers(column.name)[1], column.numbers[1], 1e-3);
    }
  }
}

}  // namespace
}  // namespace qkspec::test
