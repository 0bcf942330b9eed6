#include "qk/options/arguments.hpp"

#include <boost/program_options.hpp>
#include <cstdio>
#include <sstream>

#include "qk/options/settings.hpp"
#include "qk/support/build_info.hpp"
#include "qk/support/error.hpp"
#include "qk/support/parallel.hpp"
#include "qk/support/progress.hpp"

namespace qkspec {
namespace {

namespace po = boost::program_options;

struct CommonOptions {
  std::optional<std::size_t> threads{};
};

Settings settings_of(CommonOptions& o) {
  return {{"threads", "N",
           "how many threads to use, which never changes a result (default: all cores)",
           field::count(o.threads, 1, 1024)}};
}

po::options_description describe(std::vector<Option> options) {
  for (const Option& option : common_options()) options.push_back(option);
  po::options_description description("Options", 100, 60);
  for (const Option& option : options) {
    const char* name = option.name.c_str();
    const char* help = option.help.c_str();
    if (option.value.empty()) {
      description.add_options()(name, help);
    } else {
      description.add_options()(name, po::value<std::string>()->value_name(option.value), help);
    }
  }
  return description;
}

// Boost would take the next option for a missing value: `--out --strict` would name a folder.
bool is_option(const std::string& word, const po::options_description& description) {
  return word.starts_with("--") &&
         description.find_nothrow(word.substr(2, word.find('=') - 2), false) != nullptr;
}

void check_operand(const std::string& word, std::size_t place) {
  if (word.empty()) fail("argument {} is empty; give it a value, or remove it", place);
  std::error_code absent;
  if ((word.starts_with("–") || word.starts_with("—")) && !std::filesystem::exists(word, absent))
    fail("'{}' starts with a typographic dash; type an option with two hyphens", word);
}

Arguments parse(const Command& command, const po::options_description& description,
                const std::vector<std::string>& words) {
  Arguments arguments;
  try {
    const int style =
        po::command_line_style::default_style & ~po::command_line_style::allow_guessing;
    for (const po::option& option :
         po::command_line_parser(words).options(description).style(style).run().options) {
      const std::string value = option.value.empty() ? "" : option.value[0];
      if (option.string_key.empty()) {
        check_operand(value, arguments.operands.size() + 1);
      } else if (option.original_tokens.size() > 1 && is_option(value, description)) {
        fail("--{} has no value, since {} follows it; give it one", option.string_key, value);
      }
      (option.string_key.empty() ? arguments.operands : arguments.values[option.string_key])
          .push_back(value);
    }
  } catch (const po::error& error) {
    fail("{}; see {} --help", error.what(), command.name);
  }
  for (const Option& option : command.options) {
    const std::string name = option.name.substr(0, option.name.find(','));
    if (!option.repeats && arguments.all(name).size() > 1)
      fail("--{} is given twice; keep one", name);
  }
  return arguments;
}

}  // namespace

std::vector<Option> common_options() {
  return listed<CommonOptions>(
      {{"version", "", "show the version and the commit"}, {"help,h", "", "show this help"}});
}

std::string usage(const Command& command) {
  return fmt::format("{}{}{} [options]", command.name, command.operands.empty() ? "" : " ",
                     command.operands);
}

std::string version_line() { return fmt::format("qkspec {} ({})\n", version(), commit()); }

std::vector<std::string> Arguments::all(const std::string& name) const {
  return has(name) ? values.at(name) : std::vector<std::string>{};
}

std::optional<Path> Arguments::output() const {
  if (!has("output")) return std::nullopt;
  const std::string& path = values.at("output").back();
  if (path.empty()) fail("--output is empty; give it a value");
  return path == "-" ? std::nullopt : std::optional<Path>(path);
}

int run_command(const Command& command, const std::vector<std::string>& words) {
  const po::options_description description = describe(command.options);
  const Arguments arguments = parse(command, description, words);
  if (arguments.has("version")) {
    print(version_line());
    return 0;
  }
  if (arguments.has("help")) {
    std::ostringstream help;
    help << "Usage: " << usage(command) << "\n\n" << command.summary << "\n\n" << description;
    help << "\nExamples:\n";
    for (const std::string& example : command.examples)
      help << "  " << command.name << ' ' << example << '\n';
    print(help.str());
    return 0;
  }
  if (arguments.operands.size() < command.least_operands) {
    fail("too few arguments; the usage is: {}", usage(command));
  }
  if (arguments.operands.size() > command.most_operands) {
    fail(
        "unexpected argument '{}'; if it is another value of an option, repeat the option. The usage is: {}",
        arguments.operands[command.most_operands], usage(command));
  }
  if (const auto threads = parsed<CommonOptions>(arguments).threads) set_threads(*threads);
  return command.run(arguments);
}

void print(std::string_view text) {
  if (Listener* listener = Listener::current) return listener->output(text);
  if (std::fwrite(text.data(), 1, text.size(), stdout) != text.size() || std::fflush(stdout) != 0) {
    fail("standard output cannot be written; check the pipe, or free some disk space");
  }
}

}  // namespace qkspec
