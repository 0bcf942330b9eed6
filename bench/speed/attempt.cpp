#include "bench/speed/attempt.hpp"

#include <algorithm>
#include <cmath>

#include "bench/report/document.hpp"
#include "bench/speed/accuracy/hard_kinds.hpp"
#include "bench/speed/peer.hpp"
#include "qk/eig/verify.hpp"

namespace qkspec::bench {
namespace {

using std::size_t;

constexpr size_t kMatricesOfAKind = 100;
constexpr double kDecades = 10;
constexpr double kDigitsSpared = 4;  // that a solver may lose, and still solve a kind

// The whole check costs far more than solving, so it takes an even sample of a large batch. Every
// other matrix must still keep its traces.
void check_answer(Attempt& tried, const checkpoint::MatrixBatch& batch, bool single) {
  const size_t size = batch.order * batch.order;
  const size_t stride = 1 + batch.values.size() * (batch.order + 100) / 5'000'000;
  size_t worst = 0;
  tried.backward_error = std::fmax(tried.backward_error, 0);
  for (size_t i = 0; i < batch.count(); ++i) {
    const auto measure = i % stride == 0 ? eig::backward_error : eig::trace_error;
    const double error =
        measure(std::span(batch.values).subspan(i * size, size), tried.spectra.of(i)) *
        (single ? 0x1p-29 : 1);
    if (error <= tried.backward_error) continue;
    tried.backward_error = error;
    worst = i;
  }
  tried.wrong = tried.backward_error >= eig::kErrorThreshold;
  if (tried.wrong) tried.failure = fmt::format("wrong answer for matrix {}", worst);
}

// Runs `body`, and returns "no answer: " and the cause if the solver fails in it.
std::string failure_of(const auto& body) {
  try {
    body();
  } catch (const eig::MatrixError& error) {
    return fmt::format("no answer: {}", error.what());
  } catch (const PeerError& error) {
    return fmt::format("no answer: {}", error.what());
  }
  return "";
}

Row grade(const Contender& contender, const HardKind& kind) {
  checkpoint::MatrixBatch batch;
  batch.order = kind.order;
  batch.values = kind.matrices;
  const Attempt tried = attempt(contender, batch);
  double digits = kMissing;
  std::string word = "fails";
  if (tried.failure.empty()) {
    std::vector<double> errors = kind.errors(tried.spectra.values);
    std::ranges::sort(errors);
    const double ulp = contender.single ? 0x1p-23 : 0x1p-52;
    digits = std::abs(std::log10(std::clamp(errors[errors.size() * 95 / 100 - 1], ulp, 1.0)));
    word = digits + kDigitsSpared >= -std::log10(ulp) ? "solves" : "loses digits";
  }
  return {{"solver", contender.name},
          {"matrices", kind.name},
          {"grade", word},
          {"digits", digits},
          {"failure", tried.failure}};
}

}  // namespace

Attempt attempt(const Contender& contender, const checkpoint::MatrixBatch& batch) {
  Attempt tried;
  tried.failure = failure_of([&] { tried.timed_solve = contender.prepare(batch); });
  if (tried.failure.empty()) solve_and_check(tried, contender, batch);
  return tried;
}

double solve_and_check(Attempt& tried, const Contender& contender,
                       const checkpoint::MatrixBatch& batch) {
  double seconds = kMissing;
  tried.failure = failure_of([&] { seconds = tried.timed_solve(tried.spectra); });
  if (!tried.failure.empty()) return seconds;
  // Most solvers give the same bits at every call, which need no second check.
  const auto bytes = std::as_bytes(std::span(tried.spectra.values));
  const size_t hash =
      std::hash<std::string_view>()({reinterpret_cast<const char*>(bytes.data()), bytes.size()});
  if (tried.checked.insert(hash).second) check_answer(tried, batch, contender.single);
  return seconds;
}

Table grade_accuracy(const std::vector<Contender>& contenders) {
  const std::vector<HardKind> kinds = hard_kinds(kMatricesOfAKind, kDecades);
  Table grades;
  for (const Contender& contender : contenders) {
    if (contender.role == Role::Symmetric) continue;
    for (const HardKind& kind : kinds) grades.append(grade(contender, kind));
  }
  return grades;
}

std::string describe_accuracy(const Table& grades) {
  std::vector<TableRow> rows{{{"solver"}}};
  std::string key;
  for (size_t row = 0; row < grades.rows(); ++row) {
    const std::string solver = printable(grades.text("solver", row));
    if (rows.size() == 1 || rows.back()[0].text != solver) rows.push_back({{solver}});
    if (rows.size() == 2) {
      rows[0].push_back({std::string(1, static_cast<char>('A' + row))});
      key += fmt::format("{}{} {}", row % 4 == 0 ? "\n" : ", ", rows[0].back().text,
                         grades.text("matrices", row));
    }
    const std::string word = grades.text("grade", row);
    rows.back().push_back({word == "fails"
                               ? word
                               : fmt::format("{}{}", word == "solves" ? "ok " : "loses ",
                                             std::floor(grades.numbers("digits")[row]))});
  }
  return fmt::format(
      "\nAccuracy on hard matrices: the digits that are right in every eigenvalue, in 95 matrices of {}.\n"
      "ok: it loses at most {} digits of its precision; loses: it loses more; fails: no answer, or a wrong one.\n\n"
      "{}\nThe kinds, each with its order:{}\n",
      kMatricesOfAKind, kDigitsSpared, to_terminal({TextTable{rows}}), key);
}

}  // namespace qkspec::bench
