// What follows from one declaration of an option.
#include "qk/options/settings.hpp"

#include "qk/scan/options.hpp"
#include "qk/table/csv.hpp"
#include "stats/random.hpp"
#include "tests/support/catch.hpp"

namespace qkspec::test {
namespace {

enum class Side { Left, Right, Both };
constexpr Names<Side, 3> kSides{"side", {"left", "right", "both"}};

struct Example {
  Side side = Side::Left;
  double step_size = 0.5;
  std::optional<std::size_t> most{};
  bool quick = false;
  std::vector<Path> texts{};
  std::uint64_t seed = 0;
  std::optional<std::uint64_t> last_seed{};
  std::size_t size = 8;
  std::optional<Path> size_file{};

  bool operator==(const Example&) const = default;
};

Settings numbers_of(Example& o) {
  return {{"side", "WHICH", "{}", field::choice(o.side, kSides), Stated::Required},
          {"step-size", "X", "a step", field::number(o.step_size, 0, 1)},
          {"most", "N", "a limit", field::count(o.most, 1, 9)}};
}

Settings settings_of(Example& o) {
  return numbers_of(o) +
         Settings{{"quick", "", "hurry", field::on_switch(o.quick)},
                  {"text", "FILE", "a text", field::text(o.texts)},
                  {"seed", "N|A-B", "seeds", field::seeds(o.seed, o.last_seed, 10), Stated::Always},
                  {"size", "N|FILE", "a size",
                   field::either(field::count(o.size, 1, 99), field::file(o.size_file))}};
}

Example example(std::map<std::string, Words> values) {
  values.emplace("side", Words{"left"});
  return parsed<Example>({{}, values});
}

TEST_CASE("help has the choices and the struct's defaults") {
  Words help;
  for (const Option& option : listed<Example>()) help.push_back(option.help);
  CHECK(help == Words{"left, right or both (required)", "a step (default: 0.5)", "a limit", "hurry",
                      "a text; may be repeated", "seeds (default: 0)", "a size (default: 8)"});
  Example usual;
  Example other{.step_size = 1, .most = 3};
  Settings changed = settings_of(other);
  const auto both = listed(with_other_defaults(settings_of(usual), "with --x", changed));
  named(changed, "side").stated = Stated::Always;
  CHECK(listed(with_other_defaults(settings_of(usual), "with --x", changed))[0].help ==
        "left, right or both (required; default with --x: left)");
  CHECK(both[1].help == "a step (default: 0.5; with --x: 1)");
  CHECK(both[2].help == "a limit (default with --x: 3)");
}

TEST_CASE("a bad value is refused with its true cause") {
  CHECK_FAILS(parsed<Example>({}), "--side is required");
  CHECK_FAILS(example({{"most", {"10"}}}), "--most is '10'; give a whole number from 1 to 9");
  CHECK_FAILS(example({{"step-size", {"nan"}}}), "--step-size is 'nan'");
  CHECK_FAILS(example({{"text", {"a", ""}}}), "--text is empty");
  CHECK_FAILS(example({{"size", {"100"}}}), "--size is '100'");
  CHECK_FAILS(example({{"seed", {"1-"}}}), "--seed is '1-'; give a range both its ends");
  CHECK_FAILS(example({{"seed", {"1-x"}}}), "--seed is '1-x'");
  CHECK_FAILS(example({{"seed", {"-1"}}}), "--seed is '-1'; give a whole number");
  CHECK_FAILS(example({{"seed", {"3-2"}}}), "a rising range");
  CHECK_FAILS(example({{"seed", {"0-10"}}}), "at most 10 seeds");
}

TEST_CASE("a slip on the command line is named, and is not taken for a value") {
  Example read;
  const Command command{
      "example", "", "", 0, 1, listed<Example>(), {}, [&](const Arguments& arguments) {
        read = parsed<Example>(arguments);
        return 0;
      }};
  CHECK_FAILS(run_command(command, {"--side=left", "--text", "--quick"}), "--text has no value");
  CHECK_FAILS(run_command(command, {"--text", "--side=left"}), "--text has no value");
  CHECK_FAILS(run_command(command, {"--side=left", ""}), "argument 1 is empty");
  CHECK_FAILS(run_command(command, {"--side=left", "—quick"}), "typographic dash");
  CHECK_FAILS(example({{"step-size", {"0,1"}}}), "with a decimal point");
  CHECK_FAILS(example({{"most", {"1e0"}}}), "in digits alone");
  CHECK_FAILS(example({{"seed", {"0,1"}}}), "or a range such as 0-4");
  run_command(command, {"--side=left", "--text=--quick"});
  CHECK(read.texts == std::vector<Path>{"--quick"});
}

TEST_CASE("keywords are read as options are, and errors name them") {
  Example read;
  read_keywords(settings_of(read), {{"side", {"both"}}, {"step_size", {"1e-05"}}, {"quick", {}}});
  CHECK(read == Example{.side = Side::Both, .step_size = 1e-5, .quick = true});
  CHECK_FAILS(read_keywords(settings_of(read), {{"step", {"1"}}}), "no option 'step'");
  CHECK_FAILS(read_keywords(settings_of(read), {{"side", {"left", "both"}}}), "side has 2 values");
}

TEST_CASE("any options come back from their stated words, and from their cells") {
  stats::Random random(1);
  for (int trial = 0; trial < 200; ++trial) {
    Example made{.side = static_cast<Side>(random.below(3))};
    if (random.below(2) == 0) made.step_size = random.uniform();
    if (random.below(2) == 0) made.most = 1 + random.below(9);
    Table table;
    table.append(cells_of(numbers_of(made)));
    Example read;
    read_cells(numbers_of(read), parse_csv(to_csv(table), "t.csv"), 0);
    CHECK(read == made);

    made.quick = random.below(2) == 0;
    made.texts.resize(random.below(3), "a/b.txt");
    made.seed = random.below(5);
    if (random.below(2) == 0) made.last_seed = made.seed + random.below(10);
    if (random.below(2) == 0) made.size_file = "v.model";
    Example defaults;
    Arguments arguments;
    for (const auto& [name, word] : stated(settings_of(made), settings_of(defaults)))
      arguments.values[name].push_back(word);
    CHECK(parsed<Example>(arguments) == made);
  }
}

TEST_CASE("a bad cell is named, and a name stays one word for the shell") {
  Example read;
  CHECK_FAILS(read_cells(numbers_of(read), parse_csv("side,most\nRIGHT,1.5\n", "t.csv"), 0),
              "t.csv: column 'most' in data row 1: it is '1.5'");
  CHECK(read.side == Side::Right);
  CHECK(flags(Example{.texts = {"it's $HOME"}, .size_file = "/home/me/v.model"}) ==
        R"(--side left --text 'it'\''s $HOME' --seed 0 --size v.model)");
}

// Recorded tables hold these commands, and kept work is found by them.
TEST_CASE("scans and ablations are stated in their released spelling") {
  const Arguments shared{{},
                         {{"revision", {"a", "b"}},
                          {"sequences", {"5"}},
                          {"tokens", {"in/t.txt"}},
                          {"probe-length", {"4"}}}};
  Arguments scanning = shared;
  scanning.values.insert({{"untrained", {""}},
                          {"null", {"3"}},
                          {"composition", {"none"}},
                          {"stack", {"encoder"}},
                          {"discard-download", {""}}});
  CHECK(
      arguments_of(parsed(scanning, scan::ScanOptions{{"m"}})) ==
      "scan m --revision a --revision b --weights-only --sequences 5 --tokens t.txt --probe-length 4 --stack encoder --untrained --null 3 --composition none --seed 0 --solver batched");
  Arguments ablating = shared;
  ablating.values.insert({{"remove", {"head"}},
                          {"heads", {"1.2+0.1,3.4"}},
                          {"loss", {"corpus"}},
                          {"corpus", {"in/c.txt"}}});
  CHECK(
      arguments_of(parsed(ablating, scan::AblateOptions{{"m"}, {}})) ==
      "ablate m --revision a --revision b --remove head --heads 1.2+0.1,3.4 --loss corpus --sequences 5 --tokens t.txt --probe-length 4 --corpus c.txt --seed 0");
}

}  // namespace
}  // namespace qkspec::test
