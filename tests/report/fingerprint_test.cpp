// The answer that check, scan and a scan's report give.
#include "bench/report/fingerprint.hpp"

#include <bit>
#include <nlohmann/json.hpp>
#include <random>

#include "bench/report/pages.hpp"
#include "qk/table/csv.hpp"
#include "stats/describe.hpp"
#include "tests/claims/synthetic.hpp"
#include "tests/support/catch.hpp"

namespace qkspec::test {
namespace {

using namespace bench;

// One layer, whose head i has rotation i and size count − i. Five heads from `first` look back.
Table ranked_layer(const char* positions, std::size_t count, std::size_t first) {
  Table heads("heads");
  for (std::size_t i = 0; i < count; ++i) {
    const auto x = static_cast<double>(i);
    heads.append({{"model", "m"},
                  {"revision", "main"},
                  {"family", "gpt2"},
                  {"positions", positions},
                  {"stack", "decoder"},
                  {"layer", 0.0},
                  {"head", x},
                  {"D_head", x},
                  {"dir_frac", 0.7},
                  {"spectral_radius", static_cast<double>(count - i)},
                  {"prev", i >= first && i < first + 5 ? 0.9 - x / 1000 : 0.01},
                  {"ind", 0.01}});
  }
  return heads;
}

std::string in_one_line(std::string text) {
  std::ranges::replace(text, '\n', ' ');
  return text;
}
std::string check_words(const Table& heads) { return in_one_line(check_page(heads)); }

TEST_CASE("the chance of a score is the share of all sets of five heads that reach it") {
  std::mt19937 random(3);
  for (int trial = 0; trial < 30; ++trial) {
    const std::size_t count = 6 + random() % 7;
    Table heads = ranked_layer("rope", count, random() % (count - 4));
    edit(heads, "D_head", [&](double, std::size_t) { return static_cast<double>(random() % 6); });
    const std::vector<double> ranks = schema::percentiles(heads.numbers("D_head"));
    const schema::HeadScore found = schema::head_score(heads, "D_head");
    double sets = 0;
    double high = 0;
    double low = 0;
    for (std::size_t chosen = 0; chosen < std::size_t{1} << count; ++chosen) {
      if (std::popcount(chosen) != 5) continue;
      std::vector<double> five;
      for (std::size_t i = 0; i < count; ++i) {
        if ((chosen >> i & 1) != 0) five.push_back(ranks[i]);
      }
      sets += 1;
      high += stats::median(five) >= found.score ? 1 : 0;
      low += stats::median(five) <= found.score ? 1 : 0;
    }
    CHECK(found.score == schema::model_score(heads, 5));
    CHECK_NEAR(found.as_high, high / sets, 1e-12);
    CHECK_NEAR(found.as_low, low / sets, 1e-12);
  }
}

TEST_CASE("a score's range is that of all sets of five heads that the probes cannot rule out") {
  std::mt19937 random(4);
  int in_doubt = 0;
  for (int trial = 0; trial < 40; ++trial) {
    Table heads = ranked_layer("rope", 10, 0);
    heads.set("probes", std::vector(10, 4.0));
    edit(heads, "prev",
         [&](double, std::size_t) { return 0.3 + static_cast<double>(random() % 400) / 1013; });
    const std::vector<double>& prev = heads.numbers("prev");
    std::vector<double> scores;
    for (std::size_t chosen = 0; chosen < 1024; ++chosen) {
      if (std::popcount(chosen) != 5) continue;
      std::array<std::vector<double>, 2> attention;
      std::vector<double> ranks;
      for (std::size_t i = 0; i < 10; ++i) {
        attention.at(chosen >> i & 1).push_back(prev[i]);
        if ((chosen >> i & 1) != 0) ranks.push_back(static_cast<double>(i + 1) / 10);
      }
      if (stats::maximum(attention[0]) <= stats::minimum(attention[1]) + 0.04)
        scores.push_back(stats::median(ranks));
    }
    const schema::HeadScore found = schema::head_score(heads, "D_head");
    CHECK((found.least == stats::minimum(scores) && found.greatest == stats::maximum(scores)));
    if (!found.in_doubt()) continue;
    ++in_doubt;

    CHECK_HAS(check_words(heads), "The fifth head is a close call on 4 random sequences");
  }
  CHECK((in_doubt > 0 && in_doubt < 40));
}

TEST_CASE("more probes are wanted only where a close call would change a side") {
  const auto wanted = [](std::size_t sixth, double gap, double probes) {
    Table heads = ranked_layer("rope", 48, 30);  // the median, head 32, is just in the top third
    edit(heads, "prev",
         [&](double prev, std::size_t row) { return row == sixth ? 0.866 - gap : prev; });
    heads.set("probes", std::vector(48, probes));
    return schema::needs_more_probes(heads);
  };
  CHECK(wanted(0, 0.01, 4));
  CHECK_FALSE(wanted(0, 0.03, 4));
  CHECK_FALSE(wanted(0, 0.01, 200));
  CHECK_FALSE(wanted(35, 0.019, 4));
}

TEST_CASE("the answer turns with the heads and with the positions") {
  const std::string rope = check_words(ranked_layer("rope", 48, 33));
  CHECK_HAS(rope,
            "0.75. That leans the paper's way, but five random heads rank as high 1 time in 9.");
  CHECK_HAS(rope, "0.79–0.89 with RoPE and 0.14–0.26 without");
  CHECK_HAS(rope, "0.27. That leans our way, but");
  const std::string learned = check_words(ranked_layer("ape", 48, 43));
  CHECK_HAS(learned,
            "leans against the paper's prediction; five random heads rank as high 1 time in 1700.");
  CHECK_HAS(learned, "leans against our prediction; five random heads rank as low");
  CHECK_HAS(check_words(ranked_layer("alibi", 48, 0)), "0.06. That leans the paper's way; five");
  CHECK_HAS(check_words(ranked_layer("ape", 48, 22)), "0.52. That leans neither way");

  const auto line = nlohmann::json::parse(check_json(ranked_layer("ape", 48, 43)));
  CHECK(line["heads"] == nlohmann::json{"0.43", "0.44", "0.45", "0.46", "0.47"});
  CHECK((line["rotation"]["side"] == "high" && line["size"]["side"] == "low"));
  CHECK((line["rotation"]["p"] == 1 && line["size"]["p"] == 1));  // towards the predicted sides
}

TEST_CASE("no side is given where a score says nothing, and no prediction where there is none") {
  const auto side = [](const Table& heads) {
    return nlohmann::json::parse(check_json(heads))["rotation"]["side"];
  };
  Table heads = ranked_layer("rope", 48, 43);
  Table encoder = heads;
  encoder.set("causal", std::vector(48, 0.0));
  CHECK_HAS(check_words(encoder), "0.96. That is high; five");
  CHECK_HAS(check_words(encoder), "The paper did not study encoders");
  CHECK(side(encoder) == "high");

  edit(heads, "prev", [](double prev, std::size_t row) { return row == 43 ? prev : prev / 10; });
  CHECK_HAS(check_words(heads), "Only 1 of the five has");
  edit(heads, "prev", [](double prev, std::size_t) { return prev / 4; });
  CHECK_HAS(check_words(heads), "It has no previous-token head");
  CHECK(side(heads).is_null());
  CHECK(side(ranked_layer("rope", 2, 0)).is_null());
  CHECK_HAS(check_words(ranked_layer("rope", 5, 0)), "nothing to judge");

  Table zero = ranked_layer("rope", 48, 43);
  edit(zero, "D_head", [](double value, std::size_t row) { return row == 43 ? kMissing : value; });
  CHECK(nlohmann::json::parse(check_json(zero))["heads"][0] == "0.44");
}

TEST_CASE("check, scan and the report open with the same answer") {
  const Table heads = read_csv(source_path("data/record/heads/pythia-70m.csv"));
  CHECK(scan_summary(heads).starts_with(check_page(heads)));
  CHECK_HAS(scan_summary(heads), "Its top induction heads");
  const std::string page = draw_tables({heads}).page;
  CHECK(page.find("five random heads rank as high 1 time in 9") < page.find("<svg"));
}

TEST_CASE("the command answers for each stack, and never writes over its model") {
  const Scratch scratch;
  std::filesystem::copy(source_path("tests/fixtures/models/bart"), scratch / "bart");
  const Path llama = source_path("tests/fixtures/models/llama");
  const Outcome both = run({"qkspec", "check", scratch / "bart", llama, "--json", "--first-token",
                            "1", "-o", scratch / "page.html"});
  REQUIRE(both.status == 0);
  CHECK(std::ranges::count(both.out, '\n') == 3);
  CHECK(both.out.find(R"("stack":"encoder")") < both.out.find(R"("stack":"decoder")"));
  CHECK_HAS(read_file(scratch / "page.html"), "Does llama have the fingerprint?");
  CHECK(run({"qkspec", "scan", llama, "--quick", "--settle", "-o", scratch / "h.csv"})
            .out.starts_with(run({"qkspec", "check", llama}).out));
  std::filesystem::create_symlink(scratch / "bart/config.json", scratch / "link.html");
  CHECK(run({"qkspec", "check", scratch / "bart", "-o", scratch / "link.html"}).status == 2);
}

}  // namespace
}  // namespace qkspec::test
