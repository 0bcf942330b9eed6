#include "qk/options/arguments.hpp"

#include <boost/program_options.hpp>
#include <cstdio>
#include <sstream>

#include "qk/options/fields.hpp"
#include "qk/support/build_info.hpp"
#include "qk/support/error.hpp"
#include "qk/support/parallel.hpp"
#include "qk/support/progress.hpp"

namespace qkspec {
namespace {

namespace po = boost::program_options;

constexpr std::uint64_t kMaxThreads = 1024;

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

Arguments parse(const Command& command, const po::options_description& description,
                const std::vector<std::string>& words) {
  Arguments arguments;
  try {
    const int style =
        po::command_line_style::default_style & ~po::command_line_style::allow_guessing;
    for (const po::option& option :
         po::command_line_parser(words).options(description).style(style).run().options) {
      const std::string value = option.value.empty() ? "" : option.value[0];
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
  return {{"threads", "N",
           "how many threads to use, which never changes a result (default: all cores)"},
          {"version", "", "show the version and the commit"},
          {"help,h", "", "show this help"}};
}

std::string usage(const Command& command) {
  return fmt::format("{}{}{} [options]", command.name, command.operands.empty() ? "" : " ",
                     command.operands);
}

std::string version_line() { return fmt::format("qkspec {} ({})\n", version(), commit()); }

std::vector<std::string> Arguments::all(const std::string& name) const {
  return has(name) ? values.at(name) : std::vector<std::string>{};
}

std::optional<std::string> Arguments::text(const std::string& name) const {
  if (!has(name)) return std::nullopt;
  if (values.at(name).back().empty()) fail("--{} is empty; give it a value", name);
  return values.at(name).back();
}

std::string Arguments::required(const std::string& name) const {
  if (const auto value = text(name)) return *value;
  fail("--{} is required; add it, or see --help", name);
}

std::optional<std::uint64_t> Arguments::count(const std::string& name, std::uint64_t least,
                                              std::uint64_t most) const {
  const auto value = text(name);
  if (!value) return std::nullopt;
  return parse_count(*value, "--" + name, least, most);
}

std::optional<double> Arguments::number(const std::string& name, double least, double most) const {
  const auto value = text(name);
  if (!value) return std::nullopt;
  return parse_number(*value, "--" + name, least, most);
}

std::pair<std::uint64_t, std::optional<std::uint64_t>> Arguments::seed_range(
    std::uint64_t most) const {
  std::pair<std::uint64_t, std::optional<std::uint64_t>> range;
  field::seeds(range.first, range.second, most).read(text("seed").value_or("0"), "--seed");
  return range;
}

std::optional<Path> Arguments::output() const {
  const auto path = text("output");
  return path && *path != "-" ? std::optional<Path>(*path) : std::nullopt;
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
    fail("unexpected argument '{}'; the usage is: {}", arguments.operands[command.most_operands],
         usage(command));
  }
  if (const auto threads = arguments.count("threads", 1, kMaxThreads)) set_threads(*threads);
  return command.run(arguments);
}

void print(std::string_view text) {
  if (Listener* listener = Listener::current) return listener->output(text);
  if (std::fwrite(text.data(), 1, text.size(), stdout) != text.size() || std::fflush(stdout) != 0) {
    fail("standard output cannot be written; check the pipe, or free some disk space");
  }
}

}  // namespace qkspec
