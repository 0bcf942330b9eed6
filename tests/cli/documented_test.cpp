// The commands that the docs, the help and the plan write out are ones that the parser takes.
#include <map>
#include <sstream>

#include "tests/support/catch.hpp"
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
  for (const char* command : {"reproduce", "measure", "scan", "ablate", "train", "compare", "eig", "stats"})
    CHECK(check_options(run({"qkspec", command, "--help"}).out, "--help") > 0);
}

TEST_CASE("every option in the plan's jobs exists") {
  std::istringstream jobs(run({"qkspec", "measure", "--list", "--models", "paper"}).out);
  std::size_t checked = 0;
  for (std::string table, command; jobs >> table && std::getline(jobs, command);)
    checked += check_options("qkspec" + command, table);
  CHECK(checked > 100);
}

}  // namespace
}  // namespace qkspec::test
