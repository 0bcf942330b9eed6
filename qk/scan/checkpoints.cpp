#include "qk/scan/checkpoints.hpp"

#include <fmt/ranges.h>

#include <algorithm>
#include <charconv>
#include <cmath>

#include "qk/eig/blas.hpp"
#include "qk/kernels/machine.hpp"
#include "qk/support/contains.hpp"
#include "qk/support/progress.hpp"
#include "qk/table/encoding.hpp"

namespace qkspec::scan {
namespace {

using checkpoint::Source;
using spectra::HeadIndex;
using Words = std::vector<std::string>;

std::string approximation(const checkpoint::Architecture& a) {
  if (!a.names.query_norm.empty())
    return "its queries and keys have a norm, whose divisor depends on the token and is left out of M";
  return a.qkv_clamp > 0 ? "queries and keys are clamped, which M leaves out" : "";
}

void add_once(Words& words, const std::string& word) {
  if (!contains(words, word)) words.push_back(word);
}

}  // namespace

std::vector<HeadIndex> parse_heads(const std::string& list, const std::string& option) {
  std::vector<HeadIndex> heads;
  for (std::size_t at = 0, end = 0; at <= list.size(); at = end + 1) {
    end = std::min(list.find(',', at), list.size());
    const std::string word(trim(std::string_view(list).substr(at, end - at)));
    const char* last = word.c_str() + word.size();
    HeadIndex head;
    auto read = std::from_chars(word.c_str(), last, head.layer);
    const bool dotted = read.ec == std::errc() && *read.ptr == '.';
    if (dotted) read = std::from_chars(read.ptr + 1, last, head.head);
    if (!dotted || read.ec != std::errc() || read.ptr != last)
      fail("{} has '{}'; name heads as layer.head from 0, such as 5.2,4.11", option, word);
    if (!contains(heads, head)) heads.push_back(head);
  }
  return heads;
}

std::string format_heads(const std::vector<HeadIndex>& heads, char between) {
  std::string text;
  for (const HeadIndex& head : heads)
    text += fmt::format("{}{}.{}", between, head.layer, head.head);
  return text.erase(0, 1);
}

std::vector<forward::HeadGroup> parse_groups(const std::string& list, const std::string& option) {
  std::vector<forward::HeadGroup> groups;
  for (std::size_t at = 0, end = 0; at <= list.size(); at = end + 1) {
    end = std::min(list.find(',', at), list.size());
    std::string word = list.substr(at, end - at);
    std::ranges::replace(word, '+', ',');
    const forward::HeadGroup group = parse_heads(word, option);
    const auto same = [&](const auto& other) { return std::ranges::is_permutation(group, other); };
    if (std::ranges::none_of(groups, same)) groups.push_back(group);
  }
  return groups;
}

std::string format_groups(const std::vector<forward::HeadGroup>& groups) {
  std::string text;
  for (const forward::HeadGroup& group : groups) text += ',' + format_heads(group, '+');
  return text.erase(0, 1);
}

void require_heads(const Source& source, const std::vector<HeadIndex>& heads) {
  const checkpoint::Architecture& a = source.architecture;
  for (const HeadIndex& head : heads) {
    if (head.layer >= a.layers || head.head >= a.heads) {
      fail("{}: has no head {}.{}; choose from 0.0 to {}.{}", source.name, head.layer, head.head,
           a.layers - 1, a.heads - 1);
    }
  }
}

Row place(HeadIndex index) {
  return {{"layer", static_cast<double>(index.layer)}, {"head", static_cast<double>(index.head)}};
}

void append_labelled(Table& all, const Row& labels, const Table& part) {
  if (part.rows() == 0) return;
  Table labelled;
  for (const auto& [name, cell] : labels)
    labelled.set(name, std::vector(part.rows(), std::get<std::string>(cell)));
  for (const Column& column : part.columns()) labelled.add(column);
  all.append(labelled);
}

void warn_of_approximation(const Source& source) {
  if (const std::string why = approximation(source.architecture); !why.empty())
    warn(fmt::format("{}: the measures of weights are approximate: {}", source.name, why));
}

std::vector<Source> stacks_of(const Source& source, std::optional<checkpoint::Stack> wanted) {
  std::vector<Source> stacks;
  for (const checkpoint::Architecture& a : source.stacks) {
    if (a.stack != wanted.value_or(a.stack)) continue;
    stacks.push_back(source);
    stacks.back().architecture = a;
  }
  if (stacks.empty())
    fail("{}: has only {} {}; drop --stack", source.name,
         source.architecture.stack == checkpoint::Stack::Encoder ? "an" : "a",
         checkpoint::kStacks.of(source.architecture.stack));
  return stacks;
}

void warn_of_unread(const checkpoint::Model& model) {
  for (const std::string& sentence : model.unread) warn(model.name + ": " + sentence);
}

std::vector<Path> input_files(const std::vector<Source>& sources,
                              const std::vector<std::optional<Path>>& others) {
  std::vector<Path> files;
  for (const Source& source : sources)
    std::ranges::copy(source.inputs(), std::back_inserter(files));
  for (const auto& other : others) {
    if (other) files.push_back(*other);
  }
  return files;
}

std::string command_line(const std::string& verb, const Words& models, const Words& revisions,
                         const std::string& flags) {
  std::string line = fmt::format("{} {} ", verb, fmt::join(models, " "));
  for (const std::string& revision : revisions) line += "--revision " + revision + ' ';
  return line + flags;
}

Row provenance(const std::string& verb, const std::vector<Source>& sources,
               const std::string& flags, double seconds) {
  Words names;
  Words revisions;
  Words versions;
  Words approximations;
  for (const Source& source : sources) {
    add_once(names, source.name);
    add_once(revisions, source.revision);
    versions.push_back(source.version());
    if (const std::string why = approximation(source.architecture); !why.empty())
      add_once(approximations, source.name + ": " + why);
  }
  if (revisions == Words{"main"}) revisions.clear();
  Row facts{{"command", "qkspec " + command_line(verb, names, revisions, flags)},
            {"checkpoints", fmt::format("{}", fmt::join(versions, " "))},
            {"instruction_set", kernels::instruction_set()},
            {"blas_kernel", eig::blas_kernel()},
            {"seconds", std::round(seconds)}};
  if (!approximations.empty())
    facts.emplace_back("approximate", fmt::format("{}", fmt::join(approximations, "; ")));
  return facts;
}

}  // namespace qkspec::scan
