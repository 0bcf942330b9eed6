// The three findings that can reach the first screen, and what takes them off it.
#include "bench/claims/all.hpp"
#include "bench/report/pages.hpp"
#include "tests/claims/synthetic.hpp"
#include "tests/support/catch.hpp"

namespace qkspec::test {
namespace {

using bench::Bearing;
using bench::Verdict;
using std::size_t;

bool on_first_screen(const Verdict& verdict) {
  const std::string page = bench::markdown_page({{verdict}});
  return page.find("We also found") != std::string::npos;
}

TEST_CASE("every question is judged under other choices, unless it only repeats the author") {
  for (const bench::Claim& claim : bench::select_claims({})) {
    CAPTURE(claim.id);
    if (claim.question) CHECK((claim.vary != nullptr) != claim.repeats_the_author);
  }
}

TEST_CASE("an answer must stand under every omission, and under four in five other choices") {
  const auto survives = [](size_t agreeing, size_t choices, bool omits) {
    Verdict question{
        .claim = "q", .statement = "", .question = true, .outcome = bench::Outcome::Unsupported};
    question.bearing = Bearing::Limits;
    question.sensitivity = {
        {.varied = "x", .choices = std::vector(choices, bench::Choice{"turns"}), .omits = omits}};
    for (size_t i = 0; i < agreeing; ++i)
      question.sensitivity[0].choices[i] = {"stands", bench::kFails};
    require_survival(question);
    CHECK(question.outcome == bench::Outcome::Unsupported);
    CHECK((question.bearing == Bearing::Limits) == question.finding.empty());
    return question.survives == true;
  };
  CHECK((survives(4, 5, false) && survives(17, 21, false) && survives(15, 15, true)));
  CHECK(!(survives(3, 4, false) || survives(16, 21, false) || survives(14, 15, true)));
}

struct Gradient : Workbench {
  Gradient() {
    for (const std::string streams : {"", " streams=paper"}) {
      set_arm(tables, "ape free" + streams, around(300), 100, 1600);
      set_arm(tables, "ape sym" + streams, {600, 700, 800, 900, 1000}, 100, 1600);
      set_exact(streams, {400, 500, 600, 700, 900});  // which no unpaired test would tell apart
    }
    for (const std::string recipe :
         {" heads=2 context=128 batch=16 rate=0.003", " heads=2 context=128 batch=16 rate=0.0015",
          " heads=2 batch=8 rate=0.003", " context=128 batch=16 rate=0.003"}) {
      set_small("ape free" + recipe, 200);
      set_small("ape sym" + recipe, 500);
      set_small("ape sym denominator=live" + recipe, 300);
    }
  }
  void set_exact(const std::string& streams, const std::vector<double>& steps,
                 double sharpening = 100) {
    set_arm(tables, "ape sym denominator=live" + streams, steps, sharpening, 1600);
  }
  void set_small(const std::string& arm, double step) {
    for (size_t seed = 0; seed < 6; ++seed) {
      const Table whole = synthetic_run(arm, seed, step, 800);
      Table& run = tables[fmt::format("{} {}", arm, seed)] = Table();
      for (const Column& column : whole.columns()) {
        if (!column::is_of_head(column.name)) run.add(column);
      }
    }
  }
  Verdict verdict() { return judge("penalty-gradient", every_20_steps(tables)); }

  Tables tables;
};

TEST_CASE_METHOD(Gradient, "penalty-gradient pairs both sets of seeds, and wants the ban kept") {
  const std::string streams = GENERATE("", " streams=paper");
  set_exact(streams, {800, 900, 1000, 1100, 1100});
  CHECK(outcome(verdict()) == "unsupported");
  set_exact(streams, {400, 500, 600, 700, 900}, 600);
  CHECK(outcome(verdict()) == "inconclusive");
  set_exact(streams, {400, 500, 600, 700, 900});
  fill(tables["ape sym denominator=live" + streams + " 2"], "penalty", 0.02);
  CHECK(outcome(verdict()) == "unsupported");
}

TEST_CASE_METHOD(Gradient, "a finding loses its place when its evidence is made fragile") {
  const Verdict sound = verdict();
  CHECK((outcome(sound) == "supported" && sound.bearing == Bearing::Limits));
  CHECK((on_first_screen(sound) && !sound.plotted.empty()));
  std::string turned_by;
  SECTION("it rests on one seed") {
    set_exact(" streams=paper", {500, 600, 700, 700, 700});
    turned_by = "the seed left out (without seed 3";
  }
  SECTION("it rests on the recipe") {
    set_small("ape sym denominator=live heads=2 batch=8 rate=0.003", 600);
    turned_by = "the recipe (with 2 heads, context 256";
  }
  const Verdict fragile = verdict();
  CHECK((outcome(fragile) == "supported" && fragile.bearing == Bearing::Open));
  CHECK((!on_first_screen(fragile) && fragile.plotted.empty()));
  CHECK_HAS(fragile.finding, turned_by);
}

Tables only_models() {
  Tables tables = synthetic_tables();
  std::erase_if(tables, [](const auto& entry) {
    return !entry.second.has("family") || entry.first.starts_with("step");
  });
  return tables;
}

TEST_CASE_METHOD(Workbench,
                 "size-fingerprint turns on one stack, and is open on too few families") {
  Tables tables = only_models();
  const Verdict few = judge("size-fingerprint", tables);
  CHECK_NEAR(check_named(few, "p").observed, 1.0 / 35, 1e-12);
  CHECK((outcome(few) == "supported" && few.survives == false && !on_first_screen(few)));
  CHECK_HAS(few.finding, "the family left out");
  tables["rope-3"] = lookalike(tables["rope-1"], "rope-3");
  tables["rope-3"].set("family", std::vector<std::string>(32, "rope-3"));
  const Verdict sound = judge("size-fingerprint", tables);
  CHECK((sound.survives == true && sound.bearing == Bearing::Open && on_first_screen(sound)));
  CHECK_HAS(sound.finding, "best of ten measures");
  CHECK(bench::opening_picture({sound}).size() == 1);
  negate(tables[GENERATE("rope-2", "ape-2")], "spectral_radius");
  const Verdict turned = judge("size-fingerprint", tables);
  CHECK((outcome(turned) == "unsupported" && !on_first_screen(turned)));
}

TEST_CASE_METHOD(Workbench, "head-triage needs one of two measures, and counts the heads found") {
  Tables tables = only_models();
  Table& model = tables["rope-1"];
  // Its top five heads by prev come first. By the phase they rank 1, 2, 6, 7 and 8 of 32.
  edit(model, "rope_imag_frac", [](double, size_t row) {
    return 100.0 - static_cast<double>(row >= 2 && row < 5   ? row + 3
                                       : row >= 5 && row < 8 ? row - 3
                                                             : row);
  });
  negate(model, "D_head");
  const Verdict one = judge("head-triage", tables);
  CHECK(outcome(one) == "reproduced");
  CHECK(check_named(one, "rope-1 heads found by rope_imag_frac").observed == 2);
  CHECK_NEAR(check_named(one, "rope-1 area by rope_imag_frac").observed, 1 - 9.0 / (5 * 27), 1e-12);
  edit(model, "rope_imag_frac",
       [](double, size_t row) { return static_cast<double>(row * 7 % 32); });
  const Verdict reversed = judge("head-triage", tables);
  CHECK((outcome(reversed) == "contradicted" && reversed.answer() == bench::Answer::No));
  CHECK_HAS(reversed.finding, "in rope-1 neither measure does");
  model.set("D_head", model.numbers("rope_imag_frac"));
  CHECK(outcome(judge("head-triage", tables)) == "inconclusive");
}

TEST_CASE_METHOD(Workbench,
                 "one probe is kept apart from its model's scan, and set beside the weights") {
  Tables tables = only_models();
  for (const std::string name : {"rope-1", "rope-2"}) {
    Table& probe = tables[name + " probe"] = tables[name];
    probe.set("probes", std::vector(32, 1.0));
    edit(probe, "prev", [](double prev, size_t row) { return row == 0 ? 0.0123456 : prev; });
  }
  const Verdict good_weights = judge("head-triage", tables);
  CHECK(check_named(good_weights, "mean heads found by prev_on_one_probe, of 5").observed == 4);
  CHECK(!on_first_screen(good_weights));
  for (const char* name : {"rope-1", "rope-2"}) {
    for (const char* measure : {"rope_imag_frac", "D_head"})
      edit(tables[name], measure,
           [](double value, size_t row) { return row >= 22 ? value + 2 : value; });
  }
  CHECK(on_first_screen(judge("head-triage", tables)));
}

TEST_CASE_METHOD(
    Workbench,
    "a claim that fails under few of its choices is not settled, and stays contradicted") {
  Tables tables = only_models();
  edit(tables["rope-1"], "D_head",
       [](double rotation, size_t row) { return row == 0 ? -5 : rotation; });
  edit(tables["rope-1"], "D_head",
       [](double rotation, size_t row) { return row == 1 ? 5 : rotation; });
  const Verdict top_head = judge("clustering", tables);
  CHECK((outcome(top_head) == "contradicted" && top_head.answer() == bench::Answer::NotSettled));
  CHECK_HAS(top_head.brief, "not by the top head alone");
  CHECK_HAS(top_head.reason, "at k = 1, rope-1 (0.03) is not above");
  negate(tables["rope-2"], "D_head");
  CHECK(judge("clustering", tables).answer() == bench::Answer::No);
}

}  // namespace
}  // namespace qkspec::test
