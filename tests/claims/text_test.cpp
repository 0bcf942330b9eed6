// The three questions on real text: on invented runs, and on the author's denser run.
#include <atomic>
#include <cmath>

#include "bench/claims/all.hpp"
#include "tests/claims/synthetic.hpp"
#include "tests/support/catch.hpp"
#include "tests/support/server.hpp"

namespace qkspec::test {
namespace {

using bench::Verdict;
using std::size_t;

// Head 1.1 ends as the previous-token head.
struct Course {
  double formed = 2000;
  double rank = 8;  // of its D_head, among 16
  double phase_onset = 1500;
  double prev_onset = 1000;
  double last = 0;  // by default, where the experiment ends it
};

// Only a free arm's rules read its heads.
Table text_run(const bench::Recipe& recipe, const Course& course) {
  const bool free = !has_penalty(recipe.arm);
  const double last = course.last > 0 ? course.last
                      : free          ? 6000
                                      : std::min(12000.0, course.formed + 500);
  Row labels = train::label_columns(recipe);
  std::ranges::copy(train::setting_columns(recipe), std::back_inserter(labels));
  Table table;
  table.append(labels);
  table = table.select(std::vector<size_t>(static_cast<size_t>(last / 50) + 1));
  const auto set = [&](const std::string& name, double at, double before, double after) {
    std::vector<double> values(table.rows());
    for (size_t row = 0; row < values.size(); ++row)
      values[row] = 50.0 * static_cast<double>(row) < at ? before : after;
    table.set(name, values);
  };
  set("step", 0, 0, 0);
  edit(table, "step", [](double, size_t row) { return 50.0 * static_cast<double>(row); });
  set("held_out_loss", course.formed, 4, 3);
  set("icl_score", course.formed - 200, 0, -2);
  set("ind_best", course.formed, 0.1, 0.6);
  set("prev_best", course.prev_onset, 0.1, 0.9);
  for (size_t head = 0; free && head < 16; ++head) {
    const std::string name = fmt::format("_{}_{}", head / 4, head % 4);
    const auto place = static_cast<double>(head < 5 ? head + 1 : head);  // the others' are 1 to 15
    const bool best = head == 5;
    const double other = place / 100;
    set("prev" + name, course.prev_onset, best ? 0 : other, best ? 0.9 : other);
    set("D_head" + name, 0, 0, best ? (course.rank - 0.5) / 100 : other);
    if (recipe.positions == Positions::Rope)
      set("rope_imag_frac" + name, course.phase_onset, best ? 0 : other, best ? 0.6 : other);
  }
  return table;
}

struct OnText : Workbench {
  // `arm` is such as "ape sym", or "ape exact". Seeds 10 to 14 take each value in turn.
  void train(const std::string& arm, double Course::*what, const std::vector<double>& values,
             Course course = {}) {
    const bool exact = arm.ends_with("exact");
    bench::Recipe recipe = train::text_recipe(
        kPositions.parse(arm.substr(0, arm.find(' '))),
        exact ? train::Arm::Sym : train::kArms.parse(arm.substr(arm.find(' ') + 1)));
    if (exact) recipe.variant.denominator = train::Denominator::Live;
    for (size_t i = 0; i < values.size(); ++i) {
      course.*what = values[i];
      tables[fmt::format("{} {}", arm, 10 + i)] =
          text_run(bench::with_seed(recipe, 10 + i), course);
    }
  }

  Tables tables;
};

TEST_CASE_METHOD(OnText, "text-clustering has three answers, and says how large the gap is") {
  CHECK(outcome(judge("text-clustering", synthetic_tables())) == "not-run");
  train("ape free", &Course::rank, {3, 4, 5, 6, 7});
  const auto with = [&](const std::vector<double>& ranks) {
    train("rope free", &Course::rank, ranks);
    return judge("text-clustering", tables);
  };
  CHECK_HAS(with({14, 15, 16, 16, 16}).finding, "a gap of the paper's size");
  CHECK_HAS(with({8, 9, 9, 10, 10}).finding, "smaller than the paper's");
  const Verdict small = with({8, 10, 12, 14, 16});
  CHECK(outcome(small) == "supported");
  CHECK_HAS(small.finding, "a million parameters");
  // From SciPy's t.ppf, on Welch's 5.88 degrees of freedom.
  CHECK_NEAR(check_named(small, "gap in D_head percentile").low, 0.194516148, 1e-8);
  CHECK_NEAR(check_named(small, "gap in D_head percentile").high, 0.680483852, 1e-8);
  CHECK(check_named(small, "rope free rank by phase").observed == 1);
  const Verdict none = with({3, 5, 5, 6, 8});
  CHECK(outcome(none) == "unsupported");
  CHECK_HAS(none.finding, "no gap is shown, and none of the paper's size");
  // Its interval ends at 0.40, which the former bound of 0.5 would have taken for a no.
  const Verdict between = with({3, 5, 7, 9, 12});
  CHECK(outcome(between) == "inconclusive");
  CHECK(check_named(between, "former rule: 1 if the interval lies under 0.5").observed == 1);
  train("rope free", &Course::rank, {16, 16, 16, 16, 16});
  fill(tables["rope free 12"], "prev_1_1", 0.2);
  const Verdict headless = judge("text-clustering", tables);
  CHECK(outcome(headless) == "supported");
  CHECK_HAS(headless.reason, "seed 12, which has no previous-token head");
}

TEST_CASE_METHOD(OnText, "an answer that rests on the last few evaluations is open") {
  train("ape free", &Course::rank, {4, 5, 5, 5, 6});
  train("rope free", &Course::rank, {4, 5, 5, 6, 6});
  const Verdict steady = judge("text-clustering", tables);
  CHECK((steady.bearing == bench::Bearing::Limits && !steady.highlight.empty()));
  for (auto& [name, run] : tables) {
    if (name.starts_with("rope"))
      edit(run, "D_head_1_1",
           [](double rotation, size_t row) { return row < 110 ? 0.9 : rotation; });
  }
  const Verdict fragile = judge("text-clustering", tables);
  CHECK(outcome(fragile) == outcome(steady));
  CHECK((fragile.bearing == bench::Bearing::Open && fragile.highlight.empty()));
  CHECK_HAS(fragile.finding, "the evaluation (step 5000, ");
}

TEST_CASE_METHOD(OnText, "dense-co-emergence times the phase against induction, and attention") {
  const auto with = [&](const std::vector<double>& onsets) {
    train("rope free", &Course::phase_onset, onsets);
    return judge("dense-co-emergence", tables);
  };
  const std::string ratio = "onset/formation over 0.5";
  const Verdict late = with({1400, 1500, 1500, 1600, 9999});
  CHECK(outcome(late) == "supported");
  CHECK_NEAR(check_named(late, ratio).observed, std::pow(0.7 * 0.75 * 0.75 * 0.8 * 1, 0.2), 1e-9);
  CHECK_HAS(late.finding, "does not lead the head's own attention");
  CHECK_HAS(late.reason, "in 1 of 5 runs the head does not stand out by rope_imag_frac");
  CHECK_HAS(with({1500, 1500, 9999, 9999, 9999}).finding, "phase does not stand out before");
  const Verdict early = with({0, 300, 400, 400, 500});
  CHECK(outcome(early) == "unsupported");
  CHECK_NEAR(check_named(early, ratio).observed, std::pow(0.025 * 0.15 * 0.2 * 0.2 * 0.25, 0.2),
             1e-9);
  CHECK_HAS(early.finding, "from step 400, and induction forms at 2000 (medians); the phase leads");
  const Verdict mixed = with({700, 900, 1000, 1100, 1400});
  CHECK(outcome(mixed) == "inconclusive");
  CHECK_HAS(mixed.finding, "before half way to induction in 2 of 5 runs");
  CHECK(outcome(with({1000, 1000, 1000, 1000, 1000})) == "inconclusive");

  with({200, 200, 200, 200, 200});
  for (auto& [name, run] : tables)  // it must stay on top, and here falls back at step 1,450
    edit(run, "rope_imag_frac_1_1", [](double phase, size_t row) { return row == 29 ? 0 : phase; });
  fill(tables["rope free 11"], "ind_best", 0.2);
  const Verdict relapsed = judge("dense-co-emergence", tables);
  CHECK(check_named(relapsed, "signature onset").observed == 1500);
  CHECK_HAS(relapsed.reason, "seed 11, in which induction never forms");
}

TEST_CASE_METHOD(OnText, "text-slowdown needs both delays, and shows a bound as a bound") {
  const auto near = [](double step) {
    return std::vector{step - 100, step, step, step, step + 100};
  };
  const auto with = [&](const char* arm, const std::vector<double>& formed) {
    train(arm, &Course::formed, formed);
    return judge("text-slowdown", tables);
  };
  const std::string main = "ape sym over ape free above 1 at 95%";
  for (const auto& [arm, step] :
       {std::pair{"ape free", 3000}, {"rope free", 2000}, {"rope imag", 4000}, {"ape exact", 4800}})
    train(arm, &Course::formed, near(step));
  const Verdict sound = with("ape sym", near(9000));
  CHECK((outcome(sound) == "supported" && sound.bearing == bench::Bearing::Confirms));
  CHECK_HAS(sound.finding, "3.0× (1.6× with the exact gradient), and a ban on the phase 2.0×");
  CHECK(check_named(sound, "ape sym text mean formation step, by icl_score alone").observed ==
        8800);
  CHECK(outcome(with("ape sym", near(2000))) == "unsupported");
  const Verdict never = with("ape sym", {9000, 9000, 12100, 1e5, 1e5});
  CHECK((outcome(never) == "supported" && never.bearing == bench::Bearing::Confirms));
  CHECK(std::isnan(check_named(never, main).low));
  CHECK_HAS(never.finding, "at least 3.6× (1.6× with the exact gradient)");
  CHECK_HAS(never.finding, "3 of 5 runs have no induction head by step 12,000");
  CHECK_HAS(never.finding, "1 of them start to copy without such a head");
  CHECK_HAS(never.finding, "too short to show a block");
  CHECK_HAS(with("rope imag", near(1000)).highlight, "brings induction sooner");
  CHECK(outcome(with("rope imag", near(2000))) == "inconclusive");
  CHECK(!check_named(with("ape free", {3000, 3000, 3000, 3000, 1e5}), main).passed);
  CHECK(with("ape free", near(1e5)).bearing == bench::Bearing::Open);
}

TEST_CASE_METHOD(OnText, "a text run that is absent, foreign, coarse or cut buys no verdict") {
  train("rope free", &Course::phase_onset, {1400, 1500, 1500, 1600, 1700});
  const Table sound = tables["rope free 14"];
  const auto relabelled = [&](const char* column, const std::string& label) {
    Table run = sound;
    run.set(column, std::vector(run.rows(), label));
    return run;
  };
  const auto rows = [&](size_t every, size_t end) {
    std::vector<size_t> kept;
    for (size_t row = 0; row < end; row += every) kept.push_back(row);
    return sound.select(kept);
  };
  Table with_penalty = sound;
  with_penalty.set("penalty", std::vector(sound.rows(), 0.003));
  Table phaseless = sound;
  fill(phaseless, "rope_imag_frac_0_0", kMissing);
  Table sparse = sound;
  edit(sparse, "rope_imag_frac_0_0", [](double x, size_t row) { return row == 3 ? kMissing : x; });
  for (const auto& [run, reason] : std::vector<std::pair<Table, std::string>>{
           {relabelled("text_sha256", std::string(64, 'a')), "its text is not the experiment's"},
           {relabelled("vocabulary_sha256", "b"), "its vocabulary is not the experiment's"},
           {relabelled("context", "128"), "missing: rope free text seed 14"},
           {relabelled("seed", "15"), "missing: rope free text seed 14"},
           {with_penalty, "it has a penalty, though its arm is said to be free"},
           {phaseless, "it has no rotary phase, though its positions are said to be rope"},
           {rows(2, 121), "it has no evaluation at step 50"},
           {rows(1, 100), "it stops at step 4950, and the experiment takes it to step 6000"},
           {sparse, "its heads were not measured at step 150"}}) {
    tables["rope free 14"] = run;
    const Verdict verdict = judge("dense-co-emergence", tables);
    CHECK(outcome(verdict) == "inconclusive");
    CHECK_HAS(verdict.reason, reason);
    CHECK_HAS(verdict.finding, "no answer yet");
    CHECK(verdict.plotted.empty());
  }
  for (const char* claim : {"text-clustering", "text-slowdown"})
    CHECK(outcome(judge(claim, tables)) == "inconclusive");
}

constexpr const char* kDenser = "m22/m22_free_seed0_evals.jsonl";

Path authors_with_denser_run() {
  if (!std::filesystem::exists(author_tables() / kDenser))
    skip("the tests on the author's denser run, which is not at hand");
  return author_tables();
}

// The expected steps come from an analysis of that file made apart from this code.
TEST_CASE("in the author's denser run, the phase leads induction and not attention", "[.denser]") {
  const Path folder = authors_with_denser_run();
  const auto on = [](const Path& tables) {
    return judge({{"claim", {"dense-co-emergence"}},
                  {"evidence", {"author"}},
                  {"author-tables", {tables}},
                  {"unpinned", {""}}})
        .at(0);
  };
  const Verdict verdict = on(folder);
  CHECK((outcome(verdict) == "unsupported" && verdict.pinned()));
  CHECK_HAS(verdict.finding, "from step 140, and induction forms at 347; the phase does not lead");
  CHECK_HAS(
      verdict.finding,
      "from step 47, and half of the rise comes at step 209 for attention and 255 for the phase");
  CHECK_NEAR(check_named(verdict, "onset/prev reaching 0.5").observed, 140.0 / 232, 1e-9);

  const Scratch scratch;
  const std::string lines = read_file(folder / kDenser);
  const auto line_of = [&](const char* step) {
    return lines.find(std::string("{\"step\": ") + step);
  };
  const auto doctored = [&](const std::string& text) {
    write_file(scratch / kDenser, text);
    return on(scratch.path);
  };
  std::string earlier = lines;  // induction forms at step 209
  for (const char* field : {"\"ind_all\": [[", "\"icl\": "}) {
    const size_t value = earlier.find(field, line_of("209")) + std::string(field).size();
    earlier.replace(value, earlier.find(',', value) - value, field[2] == 'n' ? "0.9" : "-2");
  }
  CHECK(outcome(doctored(earlier)) == "supported");
  CHECK_FAILS(doctored(lines.substr(0, line_of("47")) + lines.substr(line_of("301"))),
              "no evaluation between steps 0 and 301");
  CHECK_FAILS(doctored(lines.substr(0, line_of("416"))), "it spans steps 0 to 393");
  CHECK_FAILS(doctored(lines.substr(0, line_of("94") + 900)), "line 3 is not a whole evaluation");
}

TEST_CASE("the denser run is downloaded, and a mirror or folder without it still serves",
          "[.denser]") {
  const Path folder = authors_with_denser_run();
  const Scratch scratch;
  std::atomic<bool> has_it = false;
  Server server([&](const HttpRequest& request) {
    const bool absent = !has_it && request.path.ends_with(kDenser);
    return http_file(request,
                     absent ? "<h1>Not here</h1>" : read_file(folder / request.path.substr(1)));
  });
  const ScopedVariable online("HF_HUB_OFFLINE", "0");
  const ScopedVariable unnamed("QKSPEC_AUTHOR_TABLES", std::nullopt);
  const ScopedVariable address("QKSPEC_AUTHOR_URL", server.url);
  const ScopedVariable cache("XDG_CACHE_HOME", scratch.path);
  const auto status = [&](const std::vector<std::string>& more) {
    std::vector<std::string> words{"qkspec",
                                   "reproduce",
                                   "--evidence=author",
                                   "--claim=head-taxonomy",
                                   "--claim=dense-co-emergence",
                                   "--out",
                                   scratch / "out"};
    words.insert(words.end(), more.begin(), more.end());
    return run(words).status;
  };
  CHECK(status({}) == 0);
  CHECK_HAS(read_file(scratch / "out/verdicts.json"), "The author's denser run is out of reach");
  CHECK(status({"--strict"}) == 3);
  CHECK(status({"--author-tables", scratch / "qkspec/author-tables"}) == 0);
  CHECK_HAS(read_file(scratch / "out/verdicts.json"), "denser run is not in the named folder");
  has_it = true;
  CHECK(status({"--strict"}) == 0);
}

}  // namespace
}  // namespace qkspec::test
