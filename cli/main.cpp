#include <array>

#include "cli/commands.hpp"
#include "qk/support/build_info.hpp"
#include "qk/support/error.hpp"

namespace qkspec::cli {
namespace {

int dispatch(const std::vector<std::string>& words) {
  const std::array commands{reproduce_command(), scan_command(),  ablate_command(), train_command(),
                            eig_command(),       stats_command(), report_command()};
  if (words.empty()) fail("no command was given; see qkspec --help");
  if (words[0] == "--version") {
    print(fmt::format("qkspec {} ({})\n", version(), commit()));
    return 0;
  }
  if (words[0] == "--help" || words[0] == "-h" || words[0] == "help") {
    print(
        "Usage: qkspec COMMAND [options]\n\n"
        "Tests the paper \"Fingerprint, Not Blueprint\" (arXiv 2607.06621) on a "
        "CPU.\n\nCommands:\n");
    for (const Command& command : commands) {
      print(fmt::format("  {:<17} {}\n", command.name, command.summary));
    }
    print("\nqkspec COMMAND --help shows a command's options and examples.\n");
    return 0;
  }
  for (const Command& command : commands) {
    if (command.name == "qkspec " + words[0])
      return run_command(command, {words.begin() + 1, words.end()});
  }
  fail("unknown command '{}'; see qkspec --help", words[0]);
}

}  // namespace
}  // namespace qkspec::cli

int main(int argc, char** argv) {
  return qkspec::run_main([&] { return qkspec::cli::dispatch({argv + 1, argv + argc}); });
}
