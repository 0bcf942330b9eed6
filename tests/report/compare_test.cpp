// `qkspec compare` and `report --figures`, as a user calls them.
#include <cmath>
#include <nlohmann/json.hpp>
#include <sstream>
#include <thread>

#include "bench/report/pages.hpp"
#include "qk/table/csv.hpp"
#include "qk/table/provenance.hpp"
#include "tests/claims/synthetic.hpp"
#include "tests/report/markup.hpp"
#include "tests/support/catch.hpp"

namespace qkspec::test {
namespace {

struct Comparing {
  // In `words`, a leading @ stands for the scratch folder.
  [[nodiscard]] test::Outcome call(const std::string& words) const {
    std::vector<std::string> all{"qkspec"};
    std::istringstream stream(words);
    for (std::string word; stream >> word;)
      all.push_back(word[0] == '@' ? (scratch / word.substr(1)).string() : word);
    return run(all);
  }
  [[nodiscard]] nlohmann::json answer(const std::string& words) const {
    const test::Outcome result = call("compare --json " + words);
    INFO(result.err);
    REQUIRE(result.status == 0);
    return nlohmann::json::parse(result.out);
  }
  void refused(const std::string& words, const std::string& message) const {
    const test::Outcome result = call(words);
    INFO(words);
    CHECK(result.status == 2);
    CHECK_HAS(result.err, message);
  }
  // The runs of seeds 0, 1 and so on, in runs/NAME0.csv and so on.
  void save_arm(const std::string& name, const std::string& arm, const std::vector<double>& steps,
                double last = 2000) const {
    for (std::size_t seed = 0; seed < steps.size(); ++seed)
      write_file(scratch / fmt::format("runs/{}{}.csv", name, seed),
                 to_csv(synthetic_run(arm, seed, steps[seed], last)));
  }

  Scratch scratch;
  std::vector<double> early = std::vector(6, 500.0);
  std::vector<double> late = std::vector(6, 1000.0);
  std::string tiny = "compare --small --heads 1 --context 16 --batch 2 --eval-every 2 ";
};

TEST_CASE_METHOD(Comparing, "runs that exist are compared, in words and as JSON") {
  save_arm("a", "ape free", early);
  save_arm("b", "ape sym weight=3", late);
  const auto json = answer("@runs --by penalty");
  CHECK(json["baseline"] == "free");
  CHECK(json["seeds"] == 6);
  CHECK(json["contrasts"][0]["value"] == "sym");
  CHECK_NEAR(json["contrasts"][0]["ratio"].get<double>(), 2, 1e-12);
  CHECK(json["contrasts"][0]["q"] == 2.0 / 64);
  CHECK(json["contrasts"][0]["bound"].is_null());
  CHECK(json["contrasts"][0]["answer"] == "slower");
  CHECK(answer("@runs @runs/a0.csv --by arm") == json);
  CHECK_HAS(call("compare @runs --by penalty --baseline sym -o @runs").out,
            "With penalty free, induction comes 2.0× sooner.");
  CHECK(answer("@runs --by penalty")["baseline"] == "sym");  // as the folder has saved it
  CHECK(call("compare @runs --by penalty --baseline free -o @runs").err.empty());
  CHECK_HAS(read_file(scratch / "runs/formation-steps.svg"), ">mean 1,000<");

  save_arm("b", "ape sym", {1000, 1000, 1000, 1000, 1000, 9000});
  CHECK_HAS(call("compare @runs --by penalty").out, "at least 2.2× later");
  CHECK_HAS(call("compare @runs --by penalty --baseline sym").out, "at least 2.2× sooner");
  CHECK(answer("@runs --by penalty")["contrasts"][0]["low"].is_null());
  save_arm("b", "ape sym", {600, 400, 600, 700, 500, 600});
  CHECK_HAS(call("compare @runs --by penalty").out, "new seeds would decide it");
  save_arm("b", "ape sym", early);
  CHECK_HAS(call("compare @runs --by penalty").out, "same evaluation");
}

TEST_CASE_METHOD(Comparing, "a run that ended at formation keeps the limit that it was given") {
  for (std::size_t seed = 0; seed < 6; ++seed)
    save_table(scratch / fmt::format("runs/a{}.csv", seed),
               synthetic_run("ape free", seed, 500, 500),
               {{"command", "qkspec train --steps 1000 --stop-after-formation 0"}});
  save_arm("b", "ape sym", std::vector(6, 9000.0));
  CHECK_HAS(call("compare @runs @runs/a0.csv.json --by penalty").out, "at least 2.0× later");
  for (std::size_t seed = 0; seed < 6; ++seed)
    std::filesystem::remove(scratch / fmt::format("runs/a{}.csv.json", seed));
  CHECK_HAS(call("compare @runs --by penalty").out, "at least 4.0× later");
}

TEST_CASE_METHOD(Comparing, "runs that cannot be compared are refused") {
  const std::string both = "compare @runs --by penalty";
  save_arm("a", "ape free", early);
  refused(both, "none differs in penalty");
  save_arm("b", "ape sym rate=0.01", late);
  refused(both, "has rate 0.01");
  save_arm("b", "ape sym", late);
  refused("compare @runs --by rate", "has penalty sym");
  refused(both + " --baseline imag", "choose from free, sym");
  refused(both + " --steps 9", "--steps is for --vary");
  refused("compare @runs", "give either");

  const auto with = [&](const std::string& name, const Table& table, const std::string& message) {
    write_file(scratch / "runs" / name, to_csv(table));
    refused(both, message);
    std::filesystem::remove(scratch / "runs" / name);
    save_arm("b", "ape sym", late);
  };
  with("c.csv", synthetic_run("ape sym", 6, 500), "has seed 6, which no run with penalty free has");
  with("c.csv", synthetic_run("ape sym", 0, 700), "both hold ape sym seed 0");
  with("c.csv.state", Table(), "has not finished");
  with("b0.csv", synthetic_run("ape sym", 0, 0), "has already formed at step 0");
  Table changed = synthetic_run("ape sym", 0, 1000, 2000);
  with("b0.csv", changed.select(std::vector<std::size_t>{10, 11, 12}), "from the start");
  edit(changed, "step", [](double step, std::size_t) { return step / 2; });
  with("b0.csv", changed, "the same --eval-every");
  changed = synthetic_run("ape sym", 0, 1000, 2000);
  edit(changed, "ce_pred", [](double loss, std::size_t row) { return row < 5 ? loss : kMissing; });
  with("b0.csv", changed, "has no ce_pred at step 500");
}

TEST_CASE_METHOD(Comparing, "arms that would be the same run, or no arms, are refused at once") {
  for (const auto& [words, message] : std::vector<std::pair<std::string, std::string>>{
           {"--vary penalty=free", "two values"},
           {"--vary penalty=free,,sym", "two values"},
           {"--vary rate=0.01,1e-2", "the same run"},
           {"--vary weight=1,10", "the free arm has no penalty"},
           {"--weight 0 --vary penalty=free,sym", "under --weight 0"},
           {"--positions ape --vary rotary=0.25,1", "only --positions rope rotates"},
           {"--rotary 0 --vary positions=ape,rope", "no positions"},
           {"--penalty imag --vary rotary=1,0", "bans the rotary phase"},
           {"--penalty sym --vary penalty=free,sym", "beside --vary"},
           {"--vary steps=100,200", "when formation is seen"},
           {"--vary eval-every=10,20", "when formation is seen"},
           {"--vary seed=0,1", "the same seeds"},
           {"--vary colour=a,b", "choose from"},
           {"--steps 0 --vary penalty=free,sym", "--steps is 0"},
           {"--vary penalty=free, sym", "no spaces"}})
    refused("compare --small -o @out " + words, message);
  CHECK_HAS(call("compare --small --vary rotary=0.25,1,0 --dry-run -o @out").out,
            "3 arms on 8 seeds");
  const test::Outcome few = call("compare --weight 3 --seed 0-4 --vary penalty=free,sym --dry-run");
  CHECK_HAS(few.out, "5 seeds are too few");
  CHECK(few.err.empty());  // one arm uses the weight
  CHECK(!std::filesystem::exists(scratch / "out"));
}

TEST_CASE_METHOD(Comparing,
                 "a comparison trains the runs of train, resumes, and keeps its folder") {
  const std::string vary = tiny + "--vary rotary=0.25,1,0 -o @out ";
  std::thread other([&] { static_cast<void>(call(vary + "--seed 0-1 --steps 4")); });
  const test::Outcome first = call(vary + "--seed 0-1 --steps 4");
  other.join();
  REQUIRE(first.status == 0);
  CHECK_HAS(first.out, "raise --steps");
  CHECK_HAS(call(vary + "--seed 0-1 --steps 4").out, "every run is already done");
  CHECK_HAS(call(vary + "--seed 0-2 --steps 6").err, "at step 4");
  const Table formation = read_csv(scratch / "out/formation.csv");
  REQUIRE(formation.rows() == 9);
  CHECK((read_file(scratch / "out" / formation.text("table", 2)) ==
         call("train" + tiny.substr(7) + "--positions none --steps 6").out));
  const auto again = answer("@out --by rotary --baseline 0.250");
  CHECK(again["baseline"] == "0.25");
  CHECK(again["contrasts"][0]["value"] == "0");
  CHECK(again["contrasts"][0]["bound"] == "both");
  const std::string page = bench::report_page({scratch / "out"}).page;
  for (const char* name : {">rotary 0<", ">rotary 0.25<", ">rotary 1<"})
    CHECK_HAS(chart_in(page, "When induction forms"), name);

  CHECK_HAS(call(vary + "--seed 0-1 --steps 6").err, "3 runs on other seeds");
  refused(tiny + "--vary penalty=free,sym -o @out", "is no run of this comparison");
  refused("compare --small --heads 1 --context 16 --batch 2 --vary rotary=0.25,1,0 -o @out",
          "another --eval-every");
  std::filesystem::remove(scratch / "out" / (formation.text("table", 0) + ".state"));
  refused(vary + "--seed 0-2 --steps 4", "would lose rows");
  write_file(scratch / "mine/comparison.csv", "my,own\n1,2\n");
  refused(tiny + "--vary penalty=free,sym -o @mine", "would be replaced");
}

TEST_CASE_METHOD(Comparing, "runs whose loss can fall without induction are not compared") {
  save_arm("a", "ape free vocabulary=16", early);
  save_arm("b", "ape sym vocabulary=16", late);
  refused("compare @runs --by penalty", "a0.csv: has under 64 symbols");
  const std::string page = bench::report_page({scratch / "runs"}).page;
  CHECK(page.find("When induction forms") == std::string::npos);
  CHECK(page.find("induction has formed") == std::string::npos);
}

TEST_CASE_METHOD(Comparing, "runs on two texts differ in their text, even under one name") {
  for (const int text : {0, 1}) {
    std::string words;
    for (int i = 0; i < 3000; ++i) words += fmt::format("w{} ", i * (i + text) % 97);
    write_file(scratch / fmt::format("{}/a.txt", text), words);
  }
  const std::string first = scratch / "0/a.txt";
  const auto vary = [&](const std::string& second) {
    return run({"qkspec",       "compare", "--vary",  "text=" + first + ',' + second,
                "--layers",     "1",       "--heads", "1",
                "--context",    "16",      "--batch", "2",
                "--vocabulary", "24",      "--steps", "2",
                "--seed",       "0-1",     "-o",      scratch / "out"});
  };
  CHECK_HAS(vary(scratch / "0/../0/a.txt").err, "the same run");
  REQUIRE(vary(scratch / "1/a.txt").status == 0);
  const auto json = answer("@out --by text");
  CHECK(json["seeds"] == 2);
  CHECK(json["baseline"] != json["contrasts"][0]["value"]);
  refused("compare @out --by penalty", "has text a.txt (");
  save_arm("a", "rope free", {500, 500});
  refused("compare @out @runs --by text", "not both on text");
}

TEST_CASE_METHOD(Comparing, "figures are saved with their points, and name only what differs") {
  save_arm("a", "rope free heads=4 rate=0.01 rotary=0.25", early);
  save_arm("b", "rope free heads=4 rate=0.01 rotary=1", late);
  const test::Outcome saved = call("report @runs --figures @runs/figures");
  REQUIRE(saved.status == 0);
  CHECK(saved.out.empty());
  const Path name = scratch / "runs/figures/when-induction-forms-a-point-a-seed";
  const std::string svg = read_file(with_suffix(name, ".svg"));
  CHECK(svg.starts_with("<svg xmlns="));
  CHECK_HAS(svg, ">rotary 0.25<");
  CHECK(count(svg, "rate") + count(svg, "RoPE") == 0);
  for (const char* colour : {"class=\"c0\"", "class=\"c1\""}) CHECK_HAS(svg, colour);
  const Table points = read_csv(with_suffix(name, ".csv"));
  CHECK(points.numbers("x")[0] == 1000);
  CHECK(points.text("row", 0) == "rotary 1");

  const test::Outcome again = call("report @runs --figures @runs/figures");
  CHECK(again.status == 0);
  CHECK(again.err.find("warning") == std::string::npos);
  write_file(with_suffix(name, ".svg"), "<svg>edited</svg>");
  refused("report @runs --figures @runs/figures", "would be replaced by a figure");

  const bench::Figures same{{bench::Chart{"The loss", {"x"}, {"y"}}}};
  const auto figures =
      bench::to_html("", {bench::Heading{2, "../A"}, same, bench::Heading{2, "B"}, same, same})
          .figures;
  REQUIRE(figures.size() == 3);
  CHECK(figures[0].name + ' ' + figures[1].name + ' ' + figures[2].name ==
        "a-loss b-loss b-loss-2");
}

}  // namespace
}  // namespace qkspec::test
