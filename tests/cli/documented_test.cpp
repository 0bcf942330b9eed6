// The commands that the docs, the help and the plan write out are ones that the parser takes,
// and those in the manual's blocks of code are run. python/tests/test_manual.py runs its Python.
#include <map>
#include <set>
#include <sstream>

#include "qk/support/files.hpp"
#include "tests/support/catch.hpp"
#include "tests/support/manual.hpp"
#include "tests/support/support.hpp"

namespace qkspec::test {
namespace {

// Checks each option that follows "qkspec COMMAND" in `text`, and returns how many there were.
std::size_t check_options(const std::string& text, const std::string& source) {
  static std::map<std::string, std::string> helps;
  std::size_t checked = 0;
  for (std::size_t at = 0; (at = text.find("qkspec ", at)) != std::string::npos; ++at) {
    std::istringstream words(text.substr(at, text.find_first_of("\n`|;&,)\"", at) - at));
    std::string command;
    words >> command >> command;
    for (std::string word; words >> word && word != "qkspec";) {
      if (!word.starts_with("--") || word.size() == 2 || command.starts_with('-')) continue;
      if (!helps.contains(command)) helps[command] = run({"qkspec", command, "--help"}).out;
      if (helps[command].empty()) break;  // prose, or a command of python -m qkspec
      word = word.substr(0, word.find_first_of("=.:]"));
      INFO(source << ": qkspec " << command << ' ' << word);
      CHECK(helps[command].find(' ' + word + ' ') != std::string::npos);
      ++checked;
    }
  }
  return checked;
}

TEST_CASE("every option in the docs, the scripts and the examples of --help exists") {
  Paths files{source_path("README.md"), source_path("Makefile"), source_path(".ci/run")};
  for (const char* folder : {"docs", "scripts"}) {
    for (const Path& file : std::filesystem::directory_iterator(source_path(folder))) {
      if (is_regular_file(file)) files.push_back(file);
    }
  }
  std::size_t checked = 0;
  for (const Path& file : files) checked += check_options(read_file(file), file);
  CHECK(checked > 20);
  for (const char* command :
       {"reproduce", "measure", "scan", "ablate", "train", "compare", "eig", "stats"})
    CHECK(check_options(run({"qkspec", command, "--help"}).out, "--help") > 0);
}

TEST_CASE("every option in the plan's jobs exists") {
  std::istringstream jobs(run({"qkspec", "measure", "--list", "--models", "paper"}).out);
  std::size_t checked = 0;
  for (std::string table, command; jobs >> table && std::getline(jobs, command);)
    checked += check_options("qkspec" + command, table);
  CHECK(checked > 100);
}

// The commands in a page's blocks: each line of a block of `sh`, and each line after "$ " in one
// of `console`. A block of no known language fails, and so does a command in any other block.
std::vector<std::string> commands_of(const std::string& page) {
  const std::set<std::string> languages{"sh", "console", "python", "cpp", "cmake", "yaml", "text"};
  std::vector<std::string> commands;
  std::string language;
  bool continued = false;
  bool after_gap = false;
  std::istringstream lines(page);
  for (std::string line; std::getline(lines, line); after_gap = line.empty()) {
    INFO(line);
    if (line.find("```") != std::string::npos) {
      REQUIRE((language.empty() ? languages.contains(line.substr(3)) : line == "```"));
      language = line.substr(3);
    } else if (continued) {
      commands.back() += '\n' + line;
    } else if (language == "sh" && !line.empty()) {
      commands.push_back(line);
    } else if (language == "console") {
      if (line.starts_with("$ ")) commands.push_back(line.substr(2));
    } else {
      const bool indented_block = language.empty() && after_gap && line.starts_with("    ");
      const bool command =
          !language.empty() &&
          (line.starts_with("$ ") || line.starts_with("qkspec ") || line.starts_with("build/bin/"));
      CHECK(!indented_block);
      CHECK(!command);
    }
    continued = language == "sh" && (line.ends_with('|') || line.ends_with('\\'));
  }
  REQUIRE(language.empty());
  return commands;
}

// A command that turns out to be long is stopped, after five minutes of the CPU's time.
Outcome run_in(const Path& folder, const std::string& command) {
  const char* script =
      R"(set -eo pipefail; ulimit -St 300; export PATH=${0%/*}:$PATH; cd "$1"; eval "$2")";
  return run_under({.wrapper = {"bash", "-c", script}}, {"qkspec", folder, command});
}

// A command runs as it is written, unless manual-exceptions.txt shortens or skips it. One of make
// would build, so only its target is looked up.
TEST_CASE("the manual's commands run, page by page and in order") {
  const std::string makefile = read_file(source_path("Makefile"));
  std::vector<std::pair<std::string, std::string>> changes;
  std::istringstream rows(read_file(source_path("tests/cli/manual-exceptions.txt")));
  for (std::string row; std::getline(rows, row);) {
    if (row.empty() || row.starts_with('#')) continue;
    const std::size_t arrow = row.find(" => ");
    REQUIRE(arrow != std::string::npos);
    changes.emplace_back(row.substr(0, arrow), row.substr(arrow + 4));
  }
  const Scratch scratch;
  const ScopedVariable offline("HF_HUB_OFFLINE", "1");
  const ScopedVariable source("SOURCE", source_path("").string());
  const Outcome made = run_in(scratch.path, R"(source "$SOURCE/tests/cli/manual-inputs")");
  if (made.status != 0) FAIL(made.err);

  std::set<std::string> used;
  std::size_t ran = 0;
  for (const Path& page : manual_pages()) {
    const Path folder = scratch / page.stem().string();
    std::filesystem::create_directory(folder);
    REQUIRE(run_in(folder, "ln -s ../inputs/* .").status == 0);
    for (std::string command : commands_of(read_file(page))) {
      INFO(page.filename() << ": " << command);
      if (command.starts_with("make ")) {
        CHECK_HAS(makefile, '\n' + command.substr(5, command.find(' ', 5) - 5) + ':');
        continue;
      }
      for (const auto& [from, to] : changes) {
        const std::size_t at = command.find(from);
        if (at == std::string::npos) continue;
        used.insert(from);
        command = to == "skip" ? "" : command.replace(at, from.size(), to);
      }
      if (command.empty()) continue;
      const Outcome outcome = run_in(folder, command);
      INFO(outcome.err);
      CHECK(outcome.status == 0);
      ++ran;
    }
  }
  CHECK(ran > 20);
  for (const auto& change : changes) {
    INFO("no command has the words " << change.first);
    CHECK(used.contains(change.first));
  }
}

}  // namespace
}  // namespace qkspec::test
