// The tuned float32 path against its plain float64 twin.
#include <cmath>
#include <map>
#include <numeric>

#include "qk/table/table.hpp"
#include "qk/train/data/task.hpp"
#include "qk/train/source.hpp"
#include "stats/random.hpp"
#include "tests/support/catch.hpp"
#include "tests/support/support.hpp"
#include "tests/train/plain_model.hpp"
#include "tests/train/samples.hpp"

namespace qkspec::test {
namespace {

using std::size_t;
using train::Arm;

double mean(const std::vector<double>& values) {
  return std::accumulate(values.begin(), values.end(), 0.0) / static_cast<double>(values.size());
}

double penalty(const std::vector<PlainPenalty>& now, const std::vector<PlainPenalty>& held) {
  double sum = 0;
  for (size_t h = 0; h < now.size(); ++h)
    sum += now[h].banned / (held[h].whole + 1e-8) / static_cast<double>(now.size());
  return sum;
}

void check_gradient(const train::Recipe& recipe) {
  CAPTURE(identity_of(recipe));
  train::Trainer trainer(recipe);
  roughen(trainer);
  train::Shape drawn = recipe.shape;
  drawn.context += recipe.text ? 1 : 0;
  const train::Batch batch{train::task_batch(drawn, 3, 0)[0]};
  PlainModel plain(trainer.parameters, trainer.constraint.rotation());
  const std::vector<double> start = plain.values;
  const std::vector<PlainPenalty> held = plain.penalties();
  const double loss = mean(plain.forward(batch[0]).losses);

  // The slope along one random direction in each tensor: a wrong entry anywhere in it shows.
  const std::vector<train::Tensor>& tensors = trainer.gradient().tensors;
  std::vector<double> direction(start.size());
  stats::Random(11).fill_normal(direction);
  // A bias that is held at 0 is no parameter: the slope is taken without it, and its gradient is 0.
  std::vector<double> moved = direction;
  for (size_t head = 0; recipe.variant.qk_bias == train::QkBias::Off && head < 8; ++head) {
    const float* bias = trainer.gradient().layers[head / 4].qkv.linear.bias + head % 4 * 96;
    std::fill_n(moved.begin() + (bias - trainer.gradient().values.data()), 64, 0);
  }
  const auto offset = [&](const train::Tensor& tensor) {
    return static_cast<size_t>(tensor.panels.data - trainer.gradient().values.data());
  };
  std::vector<double> slopes;
  for (const train::Tensor& tensor : tensors) {
    const auto objective = [&](double distance) {
      plain.values = start;
      for (size_t i = offset(tensor); i < offset(tensor) + tensor.panels.size(); ++i) {
        plain.values[i] += distance * moved[i];
      }
      const std::vector<PlainPenalty> now = plain.penalties();
      const bool live = recipe.variant.denominator == train::Denominator::Live;
      return mean(plain.forward(batch[0]).losses) +
             recipe.variant.weight * penalty(now, live ? now : held);
    };
    slopes.push_back((objective(1e-6) - objective(-1e-6)) / 2e-6);
  }

  on_every_instruction_set([&](const std::string& set) {
    const train::Objective objective = trainer.differentiate(batch);
    CHECK_NEAR(objective.cross_entropy, loss, 2e-6);
    CHECK_NEAR(objective.penalty, penalty(held, held), 1e-6);
    for (size_t t = 0; t < tensors.size(); ++t) {
      CAPTURE(set, tensors[t].name);
      const std::span<const float> g(tensors[t].panels.data, tensors[t].panels.size());
      const double norm = std::sqrt(std::inner_product(g.begin(), g.end(), g.begin(), 0.0));
      CHECK((tensors[t].role == train::Role::Zero ? norm == 0 : norm > 1e-3));
      CHECK_NEAR(std::inner_product(g.begin(), g.end(), &direction[offset(tensors[t])], 0.0),
                 slopes[t], 2e-5 * norm);
    }
  });
}

TEST_CASE("gradients match float64 finite differences for every scheme and penalty") {
  check_gradient({GENERATE(Positions::Ape, Positions::Rope, Positions::Alibi, Positions::None),
                  GENERATE(Arm::Free, Arm::Sym, Arm::Imag, Arm::Placebo, Arm::Tied), 3});
}

TEST_CASE("gradients match finite differences for every variant") {
  check_gradient({Positions::Rope,
                  GENERATE(Arm::Sym, Arm::Imag, Arm::Placebo),
                  3,
                  {.weight = 3, .denominator = train::Denominator::Live}});
}

TEST_CASE("gradients match finite differences without query and key biases") {
  check_gradient({Positions::Rope, Arm::Imag, 3, {.weight = 25, .qk_bias = train::QkBias::Off}});
}

TEST_CASE("a language model's gradients match finite differences, on an odd shape") {
  const auto [positions, arm] =
      GENERATE(std::pair{Positions::Ape, Arm::Sym}, std::pair{Positions::Rope, Arm::Imag},
               std::pair{Positions::Alibi, Arm::Placebo});
  check_gradient(language_model(positions, arm, kOddShape));
}

TEST_CASE("gradients match finite differences on random shapes, with and without an MLP") {
  stats::Random random(GENERATE(0, 1, 2, 3, 4, 5));
  // A large batch makes the first layer project its table.
  const train::Shape shape{1 + random.below(3),   1 + random.below(2),
                           16 + random.below(70), random.below(2) == 0 ? size_t{1} : 200,
                           2 + random.below(90),  static_cast<double>(1 + random.below(16)) / 16};
  const auto positions = static_cast<Positions>(random.below(3));
  check_gradient({.positions = positions, .arm = Arm::Sym, .shape = shape});
  check_gradient(language_model(positions, Arm::Tied, shape));
}

TEST_CASE("gradients match finite differences past the paper's context") {
  check_gradient(language_model(Positions::Rope, Arm::Free, {1, 1, 300, 1, 20, 0.25}));
}

TEST_CASE("kernel_odd is the odd share of the best previous-token head's centred kernel") {
  train::Trainer trainer({Positions::Rope, Arm::Free, 5, {.streams = train::Streams::Paper}});
  roughen(trainer);
  const train::Batch batch{train::task_evaluation_batch({})[0]};
  Table table;
  table.append(train::evaluate_task(trainer, batch));
  size_t head = 0;
  while (table.numbers(fmt::format("prev_{}_{}", head / 4, head % 4)) != table.numbers("prev_best"))
    ++head;
  const PlainPass pass =
      PlainModel(trainer.parameters, trainer.constraint.rotation()).forward(batch[0]);
  std::vector<double> kernel;  // at the offsets −8…8
  for (size_t n = 0; n <= 16; ++n) {
    std::vector<double> scores;
    for (size_t t = 64; t < 256 && t + n - 8 < 256; ++t)
      scores.push_back(pass.scores[head](t, t + n - 8));
    kernel.push_back(mean(scores));
  }
  double odd = 0;
  double even = 0;
  for (size_t n = 0; n <= 16; ++n) {
    odd += std::pow((kernel[n] - kernel[16 - n]) / 2, 2);
    even += std::pow((kernel[n] + kernel[16 - n]) / 2 - mean(kernel), 2);
  }
  CHECK_NEAR(table.numbers("kernel_odd")[0], odd / (odd + even), 1e-4);
}

TEST_CASE("evaluation columns match their definitions") {
  const Positions positions = GENERATE(Positions::Ape, Positions::Rope, Positions::Alibi);
  train::Trainer trainer({positions, Arm::Sym, 5});
  roughen(trainer);
  train::Batch batch = train::task_evaluation_batch({});
  batch.resize(2);
  Table table;
  table.append(train::evaluate_task(trainer, batch));

  const PlainModel plain(trainer.parameters, trainer.constraint.rotation());
  std::map<std::string, std::vector<double>> samples;
  for (const train::Sequence& sequence : batch) {
    const auto& x = sequence.tokens;
    const PlainPass pass = plain.forward(sequence);
    for (size_t t = 0; t < 255; ++t) {
      const bool seen = std::count(x.data(), &x[t], x[t]) > 0;
      if (sequence.noise[t + 1]) samples["ce_unpred"].push_back(pass.losses[t]);
      if (!sequence.noise[t + 1] && seen) samples["ce_pred"].push_back(pass.losses[t]);
    }
    for (size_t head = 0; head < 8; ++head) {
      const std::string suffix = fmt::format("_{}_{}", head / 4, head % 4);
      for (size_t t = 64; t < 256; ++t) {
        double induction = 0;
        for (size_t j = 1; j < t; ++j)
          induction += x[j - 1] == x[t] ? pass.attention[head](t, j) : 0;
        samples["ind" + suffix].push_back(induction);
        samples["prev" + suffix].push_back(pass.attention[head](t, t - 1));
        for (size_t back = 0; back <= 8; ++back) {
          samples[fmt::format("kernel_back{}{}", back, suffix)].push_back(
              pass.scores[head](t, t - back));
        }
      }
    }
  }
  std::map<std::string, double> best;
  for (const auto& [name, values] : samples) {
    CAPTURE(name);
    CHECK_NEAR(table.numbers(name)[0], mean(values), 5e-6);
    double& highest = best[name.substr(0, name.find('_'))];
    highest = std::max(highest, mean(values));
  }
  CHECK_NEAR(table.numbers("prev_best")[0], best["prev"], 1e-6);
  CHECK_NEAR(table.numbers("ind_best")[0], best["ind"], 1e-6);
  const std::vector<PlainPenalty> heads = plain.penalties();
  CHECK_NEAR(table.numbers("penalty")[0], penalty(heads, heads), 1e-6);
  CHECK_NEAR(table.numbers("dir_frac_1_2")[0], std::sqrt(heads[6].banned / heads[6].whole), 1e-6);
  CHECK(std::isnan(table.numbers("rope_imag_frac_0_0")[0]) == (positions != Positions::Rope));
}

}  // namespace
}  // namespace qkspec::test
