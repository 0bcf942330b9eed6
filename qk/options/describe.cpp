#include "qk/options/describe.hpp"

#include <fmt/ranges.h>

#include <algorithm>
#include <cctype>
#include <sstream>

namespace qkspec {
namespace {

using Words = std::vector<std::string>;

// Its long name, then any short one.
Words spellings(const Option& option) {
  const std::size_t comma = option.name.find(',');
  Words words{"--" + option.name.substr(0, comma)};
  if (comma != std::string::npos) words.push_back('-' + option.name.substr(comma + 1));
  return words;
}

std::string verb(const Command& command) { return command.name.substr(command.name.find(' ') + 1); }

// Hyphens stay ASCII, so that a command can be copied from the page.
std::string roff(std::string text) {
  for (std::size_t at = 0; (at = text.find("×")) != std::string::npos;)
    text.replace(at, 2, "\\(mu");
  for (std::size_t at = 0; (at = text.find('-', at)) != std::string::npos; at += 2)
    text.insert(at, "\\");
  return text;
}

std::string man_options(const std::vector<Option>& options) {
  std::string out;
  for (const Option& option : options) {
    out += fmt::format(".TP\n\\fB{}\\fR{}\n{}\n", fmt::join(spellings(option), ", "),
                       option.value.empty() ? "" : " \\fI" + option.value + "\\fR", option.help);
  }
  return out;
}

// A blank line starts a paragraph, and an indented line is a row of a list: "  name  meaning".
std::string man_summary(const std::string& summary) {
  std::istringstream lines(summary);
  Words out;
  for (std::string line; std::getline(lines, line);) {
    const std::size_t gap = line.starts_with("  ") ? line.find("  ", 2) : std::string::npos;
    if (gap == std::string::npos) {
      out.push_back(line.empty() ? ".PP" : line);
    } else {
      out.push_back(fmt::format(".TP\n\\fI{}\\fR\n{}", line.substr(2, gap - 2),
                                line.substr(line.find_first_not_of(' ', gap))));
    }
  }
  return fmt::format("{}", fmt::join(out, "\n"));
}

// The words that the first operand can be, if the usage lists them: "this|that FILE".
std::string first_operands(const Command& command) {
  if (command.operands.empty() || std::islower(command.operands[0]) == 0) return "";
  std::string words = command.operands.substr(0, command.operands.find(' '));
  std::ranges::replace(words, '|', ' ');
  return words;
}

std::string completion_case(const Command& command) {
  std::vector<Option> options = command.options;
  for (const Option& option : common_options()) options.push_back(option);
  Words names;
  std::string values;
  for (const Option& option : options) {
    names.push_back(spellings(option)[0]);
    if (option.value.empty()) continue;
    std::string offer = fmt::format("-W '{}'", fmt::join(option.choices, " "));
    if (option.value == "DIR") offer = "-d";
    if (option.value == "FILE" || option.value == "PAGE") offer = "-f";
    values +=
        fmt::format("        {}) offer=({}) ;;\n", fmt::join(spellings(option), " | "), offer);
  }
  if (const std::string first = first_operands(command); !first.empty())
    values +=
        fmt::format("        {}) [[ $word == -* ]] || offer=(-W '{}') ;;\n", verb(command), first);
  return fmt::format("    {})\n      {}offer=(-W '{}')\n      case $before in\n{}      esac ;;\n",
                     verb(command), command.most_operands > 0 ? "[[ $word != -* ]] || " : "",
                     fmt::join(names, " "), values);
}

}  // namespace

std::string man_sections(std::span<const Command> commands) {
  std::string out = ".SH COMMANDS\n";
  for (const Command& command : commands) {
    out += fmt::format(".SS {}\n{}\n.PP\n.B {}\n{}.PP\n.EX\n", verb(command),
                       man_summary(command.summary), usage(command), man_options(command.options));
    for (const std::string& example : command.examples) out += command.name + ' ' + example + '\n';
    out += ".EE\n";
  }
  return roff(out + ".SH OPTIONS\nEvery command takes these.\n" + man_options(common_options()));
}

std::string bash_completion(std::span<const Command> commands) {
  Words verbs;
  std::string cases;
  for (const Command& command : commands) {
    verbs.push_back(verb(command));
    cases += completion_case(command);
  }
  return fmt::format(R"sh(# Bash completion for qkspec.
_qkspec() {{
  local word=${{COMP_WORDS[COMP_CWORD]}} before=${{COMP_WORDS[COMP_CWORD - 1]}} offer=(-f)
  # Bash splits --option=value in three.
  if [[ $word == = ]]; then word=; elif [[ $before == = ]]; then before=${{COMP_WORDS[COMP_CWORD - 2]}}; fi
  case ${{COMP_WORDS[1]}} in
{}  esac
  if ((COMP_CWORD == 1)) || [[ $before == help ]]; then offer=(-W '{} --help --version'); fi
  COMPREPLY=()
  if [[ ${{offer[0]}} == -W ]]; then
    mapfile -t COMPREPLY < <(compgen "${{offer[@]}}" -- "$word")
  elif [[ ${{offer[0]}} == -d ]]; then
    compopt -o dirnames 2>/dev/null
  else
    compopt -o default 2>/dev/null
  fi
}}
complete -F _qkspec qkspec
)sh",
                     cases, fmt::join(verbs, " "));
}

}  // namespace qkspec
