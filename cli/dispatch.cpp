#include "cli/commands.hpp"
#include "qk/support/error.hpp"

namespace qkspec::cli {

int dispatch(const std::vector<std::string>& words) {
  if (words.empty()) fail("no command was given; see qkspec --help");
  const bool help = words[0] == "--help" || words[0] == "-h" || words[0] == "help";
  if (words[0] == "help" && words.size() > 1) return dispatch({words[1], "--help"});
  if (help || words[0] == "--version") {
    print(help ? overview() : version_line());
    return 0;
  }
  for (const Command& command : all_commands()) {
    if (command.name == "qkspec " + words[0])
      return run_command(command, {words.begin() + 1, words.end()});
  }
  fail("unknown command '{}'; see qkspec --help", words[0]);
}

}  // namespace qkspec::cli
