#include "qk/options/settings.hpp"

#include <fmt/ranges.h>

#include <algorithm>
#include <cctype>

#include "qk/support/error.hpp"
#include "qk/support/lower_case.hpp"

namespace qkspec {
namespace {

// "a, b or c".
std::string alternatives(const Words& choices) {
  if (choices.size() < 2) return choices.empty() ? "" : choices[0];
  return fmt::format("{} or {}", fmt::join(choices.begin(), choices.end() - 1, ", "),
                     choices.back());
}

// Empty if there is none to show.
std::string default_of(const Setting& setting) {
  if (setting.stated == Stated::Required) return "";
  return fmt::format("{}", fmt::join(setting.field.words(), " "));
}

bool states_default(const Setting& setting) {
  return setting.help.find("(default") != std::string::npos ||
         setting.help.find("(required; default") != std::string::npos;
}

std::string help_of(const Setting& setting) {
  std::string help = setting.help;
  if (const std::size_t at = help.find("{}"); at != std::string::npos)
    help.replace(at, 2, alternatives(setting.field.choices));
  if (!states_default(setting) && !default_of(setting).empty())
    help += fmt::format(" (default: {})", default_of(setting));
  if (!states_default(setting) && setting.stated == Stated::Required) help += " (required)";
  return setting.field.repeats ? help + "; may be repeated" : help;
}

void store(const Setting& setting, const std::map<std::string, Words>& given,
           const std::string& key, const std::string& subject) {
  const auto found = given.find(key);
  if (found == given.end()) {
    if (setting.stated == Stated::Required) fail("{} is required; add it, or see --help", subject);
    return;
  }
  if (setting.field.kind == Field::Kind::Switch) return setting.field.read("", subject);
  if (!setting.field.repeats && found->second.size() > 1)
    fail("{} has {} values; keep one", subject, found->second.size());
  for (const std::string& word : found->second) {
    if (word.empty()) fail("{} is empty; give it a value", subject);
    setting.field.read(word, subject);
  }
}

std::string shell_word(const std::string& word) {
  const auto plain = [](unsigned char c) {
    return c > 127 || std::isalnum(c) != 0 ||
           std::string_view("+,-./:=@_%").find(static_cast<char>(c)) != std::string_view::npos;
  };
  if (std::ranges::all_of(word, plain)) return word;
  std::string quoted = "'";
  for (const char c : word) quoted += c == '\'' ? std::string("'\\''") : std::string(1, c);
  return quoted + '\'';
}

bool is_numeric(const Field& field) {
  return field.kind == Field::Kind::Count || field.kind == Field::Kind::Number;
}

}  // namespace

std::string Setting::keyword() const {
  std::string word = name;
  std::ranges::replace(word, '-', '_');
  return word;
}

Settings operator+(Settings first, const Settings& second) {
  first.insert(first.end(), second.begin(), second.end());
  return first;
}

Setting& named(Settings& settings, std::string_view name) {
  const auto found = std::ranges::find(settings, name, &Setting::name);
  if (found == settings.end()) throw std::logic_error(fmt::format("no option is named {}", name));
  return *found;
}

std::vector<Option> listed(const Settings& defaults, const std::vector<Option>& others) {
  std::vector<Option> options;
  for (const Setting& setting : defaults)
    options.push_back({setting.name, setting.value, help_of(setting), setting.field.repeats,
                       setting.field.choices});
  options.insert(options.end(), others.begin(), others.end());
  return options;
}

Settings with_other_defaults(Settings defaults, std::string_view condition, const Settings& other) {
  for (const Setting& changed : other) {
    Setting& setting = named(defaults, changed.name);
    const std::string usual = default_of(setting);
    const std::string then = default_of(changed);
    if (states_default(setting) || then.empty() || then == usual) continue;
    const char* required = setting.stated == Stated::Required ? "required; " : "";
    setting.help += usual.empty() ? fmt::format(" ({}default {}: {})", required, condition, then)
                                  : fmt::format(" (default: {}; {}: {})", usual, condition, then);
  }
  return defaults;
}

void read_arguments(const Settings& settings, const Arguments& arguments) {
  for (const Setting& setting : settings)
    store(setting, arguments.values, setting.name, "--" + setting.name);
}

void read_keywords(const Settings& settings, const std::map<std::string, Words>& keywords) {
  for (const auto& [keyword, words] : keywords) {
    if (std::ranges::count(settings, keyword, &Setting::keyword) == 0)
      fail("there is no option '{}'; remove it", keyword);
  }
  for (const Setting& setting : settings)
    store(setting, keywords, setting.keyword(), setting.keyword());
}

std::vector<std::pair<std::string, std::string>> stated(const Settings& settings,
                                                        const Settings& defaults) {
  std::vector<std::pair<std::string, std::string>> all;
  for (std::size_t i = 0; i < settings.size(); ++i) {
    const Setting& setting = settings[i];
    const Words words = setting.field.words();
    if (setting.stated == Stated::Never ||
        (setting.stated == Stated::IfChanged && words == defaults.at(i).field.words()))
      continue;
    for (const std::string& word : words) all.emplace_back(setting.name, word);
  }
  return all;
}

std::string flags_of(const Settings& settings, const Settings& defaults) {
  std::string text;
  for (const auto& [name, word] : stated(settings, defaults))
    text += " --" + name + (word.empty() ? "" : ' ' + shell_word(word));
  return text.erase(0, 1);
}

Row cells_of(const Settings& settings) {
  Row row;
  for (const Setting& setting : settings) {
    const std::string word = fmt::format("{}", fmt::join(setting.field.words(), " "));
    if (!is_numeric(setting.field)) {
      row.emplace_back(setting.keyword(), word);
    } else {
      row.emplace_back(setting.keyword(),
                       word.empty() ? kMissing : parse_number(word, setting.name, -1e308, 1e308));
    }
  }
  return row;
}

void read_cells(const Settings& settings, const Table& table, std::size_t row) {
  for (const Setting& setting : settings) {
    const std::string column = setting.keyword();
    if (!table.has(column)) continue;
    std::string word = is_numeric(setting.field) ? format_number(table.numbers(column).at(row))
                                                 : table.text(column, row);
    if (setting.field.kind == Field::Kind::Choice) word = lower_case(word);
    try {
      if (!word.empty()) setting.field.read(word, "it");
    } catch (const std::runtime_error& error) {
      fail("{}: column '{}' in data row {}: {}", table.source, column, row + 1, error.what());
    }
  }
}

}  // namespace qkspec
