// The exit statuses on which a maintainer's CI depends.
#include "tests/claims/synthetic.hpp"
#include "tests/support/catch.hpp"

namespace qkspec::test {
namespace {

struct Gate : Workbench {
  Outcome reproduce(const std::string& expected, std::vector<std::string> words) {
    write_file(scratch / "e.csv", "claim,evidence,outcome\n" + expected);
    words.insert(words.begin(), {"qkspec", "reproduce", "--out", scratch / "out", "--expected",
                                 scratch / "e.csv", "--claim", "symmetry-slowdown"});
    return run(words);
  }

  ScopedVariable offline{"HF_HUB_OFFLINE", "1"};
  ScopedVariable unnamed{"QKSPEC_AUTHOR_TABLES", std::nullopt};
  ScopedVariable cache{"XDG_CACHE_HOME", scratch.path};
  std::string printed = "symmetry-slowdown,printed,consistent\n";
  std::string author = "symmetry-slowdown,author,reproduced\n";
};

TEST_CASE_METHOD(Gate, "--strict passes only if every expected verdict ran and was compared") {
  CHECK(reproduce(printed, {"--strict"}).status == 0);
  CHECK(reproduce(printed + author, {}).status == 0);
  const Outcome missing = reproduce(printed + author, {"--strict"});
  CHECK(missing.status == 3);
  CHECK_HAS(missing.err, "symmetry-slowdown on author evidence did not run");
  CHECK_HAS(read_file(scratch / "out/junit.xml"), "failures=\"1\"");

  // What is not selected, or is expected not to run, is not asked for.
  CHECK(reproduce(printed + author, {"--strict", "--evidence", "printed"}).status == 0);
  CHECK(reproduce(printed + "clustering,author,reproduced\n", {"--strict"}).status == 0);
  CHECK(reproduce(printed + "symmetry-slowdown,author,not-run\n", {"--strict"}).status == 0);
  // No verdict of this kind is ever made.
  CHECK(reproduce(printed + "full-ban,author,supported\n", {"--strict", "--claim", "full-ban"})
            .status == 3);

  const std::string changed = "symmetry-slowdown,printed,contradicted\n";
  CHECK(reproduce(changed, {"--strict"}).status == 1);
  CHECK(reproduce(changed + author, {"--strict"}).status == 3);
}

TEST_CASE_METHOD(Gate, "--strict does not count a verdict that live runs kept from comparison") {
  Tables tables;
  double step = 500;
  for (const bench::Recipe& arm : bench::kGrid) {
    set_arm(tables, arm_name(arm), {step, step + 100});
    step += 200;
  }
  const std::string expected = "symmetry-slowdown,own,reproduced\n";
  const Path folder = save(tables);
  CHECK(reproduce(expected, {"--strict", "--own-tables", folder}).status == 1);
  CHECK(reproduce(expected, {"--live-tables", folder}).status == 0);
  const Outcome live = reproduce(expected, {"--strict", "--live-tables", folder});
  CHECK(live.status == 3);
  CHECK_HAS(live.err, "was not compared");
}

TEST_CASE_METHOD(Gate, "a gate that would check nothing does not pass") {
  for (const char* rows : {"", "symmetry-slowdown,own,not-run\n"}) {
    const Outcome empty = reproduce(rows, {});
    CHECK(empty.status == 2);
    CHECK_HAS(empty.err, "e.csv: expects no outcome");
  }
  const std::string other = "clustering,printed,consistent\n";
  const Outcome unlisted = reproduce(other, {});
  CHECK(unlisted.status == 2);
  CHECK_HAS(unlisted.err, "lists none of the selected verdicts");
  CHECK(reproduce(other, {"--strict"}).status == 3);
  const Path unread = save({{"run", synthetic_run("alibi free", 0, 500)}});
  const Outcome idle = reproduce(printed, {"--strict", "--own-tables", unread});
  CHECK(idle.status == 3);
  CHECK_HAS(idle.err, "no verdict read a table of --own-tables");
  CHECK_HAS(reproduce(printed, {"--claim", "full-ban", "--evidence", "printed"}).err,
            "--claim full-ban is not used");
  CHECK(reproduce(printed, {"--strict", "--preview"}).status == 2);
  CHECK(reproduce(printed, {"--strict", "--write-expected", scratch / "new.csv"}).status == 2);
}

}  // namespace
}  // namespace qkspec::test
