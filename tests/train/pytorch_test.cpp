// Against PyTorch from the same weights and batches. fixtures/make_toy_fixture.py made the
// expected values, and draws its inputs exactly as this file does.
#include <cmath>
#include <map>
#include <random>

#include "qk/table/csv.hpp"
#include "qk/train/trainer.hpp"
#include "tests/support/catch.hpp"
#include "tests/support/support.hpp"
#include "tests/train/samples.hpp"

namespace qkspec::test {
namespace {

using std::size_t;

double centred(std::mt19937& engine) { return static_cast<double>(engine()) / 0x1p32 - 0.5; }

// Σ w·value over a tensor in row-major order, for fixed weights w on (−½, ½).
double probe(kernels::ConstPanels tensor) {
  std::mt19937 engine(2);
  double sum = 0;
  for (size_t i = 0; i < tensor.size(); ++i) {
    sum += centred(engine) * tensor.at(i / tensor.columns(), i % tensor.columns());
  }
  return sum;
}

train::Batch draw_batch(std::mt19937& engine, const train::Recipe& recipe) {
  train::Batch batch(3, {std::vector<train::Token>(recipe.shape.context + (recipe.text ? 1 : 0))});
  for (train::Sequence& sequence : batch) {
    for (auto& token : sequence.tokens)
      token = static_cast<train::Token>(engine() % recipe.shape.vocabulary);
  }
  return batch;
}

std::vector<train::Tensor> learnt(const train::Parameters& parameters) {
  std::vector<train::Tensor> tensors = parameters.tensors;
  std::erase_if(tensors,
                [](const train::Tensor& tensor) { return tensor.role == train::Role::Zero; });
  return tensors;
}

train::Recipe recipe_in(const Table& expected, size_t row) {
  const Positions positions = kPositions.parse(expected.text("positions", row));
  const train::Arm arm = train::kArms.parse(expected.text("arm", row));
  const train::Shape other{
      .layers = 3, .heads = 3, .context = 64, .batch = 3, .vocabulary = 96, .rotary = 0.375};
  if (expected.text("model", row) == "text") return language_model(positions, arm, other);
  return {.positions = positions,
          .arm = arm,
          .shape = expected.text("model", row) == "paper" ? train::kPaperShape : other};
}

TEST_CASE("loss, gradients and twenty AdamW steps match PyTorch") {
  const Table expected = read_csv(source_path("tests/fixtures/toy_pytorch.csv"));
  REQUIRE(expected.rows() == 12);
  for (size_t row = 0; row < expected.rows(); ++row) {
    CAPTURE(expected.text("positions", row), expected.text("arm", row),
            expected.text("first_step", row));
    const auto value = [&](const std::string& name) { return expected.numbers(name)[row]; };
    train::Trainer trainer(recipe_in(expected, row));
    std::mt19937 engine(1);
    for (const auto& [name, role, tensor] : learnt(trainer.parameters)) {
      for (size_t i = 0; i < tensor.size(); ++i) {
        tensor.at(i / tensor.columns(), i % tensor.columns()) =
            static_cast<float>(0.4 * centred(engine) + (name.ends_with("norm.weight") ? 1 : 0));
      }
    }
    trainer.constraint.enforce(trainer.parameters);
    // Under `tied` PyTorch keeps unused keys, and without rotation the key bias has no gradient
    // but rounding noise, which Adam blows up; so the fixture leaves those tensors' moves out.
    std::map<std::string, double> before;
    for (const auto& [name, role, tensor] : learnt(trainer.parameters))
      before[name] = probe(tensor);

    const train::Objective objective = trainer.differentiate(draw_batch(engine, trainer.recipe));
    CHECK_NEAR(objective.cross_entropy, value("loss"), 2e-6);
    CHECK_NEAR(objective.penalty, value("penalty"), 1e-6);
    for (const auto& [name, role, tensor] : learnt(trainer.gradient())) {
      CAPTURE(name);
      CHECK_NEAR(probe(tensor), value("gradient." + name), 2e-6);
    }

    trainer.optimiser.step = static_cast<size_t>(value("first_step"));
    double loss = 0;
    for (size_t step = 0; step < 20; ++step)
      loss = trainer.step(draw_batch(engine, trainer.recipe)).cross_entropy;
    CHECK_NEAR(loss, value("last_loss"), 5e-6);
    for (const auto& [name, role, tensor] : learnt(trainer.parameters)) {
      CAPTURE(name);
      const double move = value("move." + name);
      if (!std::isnan(move))
        CHECK_NEAR(probe(tensor) - before[name], move, 1e-5 + 2e-5 * std::abs(move));
    }
  }
}

}  // namespace
}  // namespace qkspec::test
