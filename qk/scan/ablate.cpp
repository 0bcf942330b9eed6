#include "qk/scan/ablate.hpp"

#include <algorithm>
#include <cmath>

#include "qk/scan/checkpoints.hpp"
#include "qk/scan/series.hpp"
#include "qk/schema/columns.hpp"
#include "qk/table/provenance.hpp"
#include "stats/describe.hpp"

namespace qkspec::scan {
namespace {

using checkpoint::Model;
using checkpoint::Source;
using forward::HeadGroup;
using forward::Removal;
using std::size_t;

constexpr size_t kScreenSequences = 16;
constexpr size_t kConfirmedHeads = 16;
constexpr size_t kMostSamplesBeside = 32;  // when --sequences is there for the probes

struct Effect {
  std::string column;
  Removal removal;
  Loss loss;
  size_t probes;  // as many as the paper used
};

std::vector<Effect> every_effect() {
  return {{column::kDIndRope, Removal::Phase, Loss::Induction, 200},
          {column::kDIclSym, Removal::Antisymmetric, Loss::Induction, 300},
          {column::kDCeSym, Removal::Antisymmetric, Loss::Corpus, 0},
          {column::kDCeAnti, Removal::Symmetric, Loss::Corpus, 0},
          {column::kDIndHead, Removal::Head, Loss::Induction, 200},
          {column::kDCeHead, Removal::Head, Loss::Corpus, 0}};
}

std::vector<Effect> effects_of(const AblateOptions& options) {
  std::vector<Effect> effects = every_effect();
  std::erase_if(effects, [&](const Effect& effect) {
    return effect.removal != options.removal || effect.loss != options.loss.value_or(effect.loss);
  });
  const std::string removal = forward::kRemovals.of(options.removal);
  if (effects.empty())
    fail("--remove {} has no effect on the {} loss; drop --loss", removal,
         kLosses.of(*options.loss));
  if (options.corpus && effects.back().loss != Loss::Corpus)
    warn("--corpus is not used, since only the induction loss is measured");
  if (options.tokens && effects.front().loss != Loss::Induction)
    warn("--tokens is not used, since only the corpus loss is measured");
  if (options.probe_length && (options.tokens || effects.front().loss != Loss::Induction))
    warn("--probe-length is not used, since no random probes are made");
  if (options.first_token && std::ranges::all_of(effects, [&](const Effect& effect) {
        return (effect.loss == Loss::Induction ? options.tokens : options.corpus).has_value();
      }))
    warn("--first-token is not used, since all the sequences are given");
  return effects;
}

std::vector<HeadGroup> all_heads(const checkpoint::Architecture& a) {
  std::vector<HeadGroup> heads(a.layers * a.heads);
  for (size_t i = 0; i < heads.size(); ++i) heads[i] = {{i / a.heads, i % a.heads}};
  return heads;
}

HeadGroup in_order(HeadGroup group) {
  std::sort(group.begin(), group.end());
  return group;
}

// Sums over the targets of each sequence that a group has been run on.
struct HeadEffect {
  std::vector<double> targets;
  std::vector<double> baseline;
  std::vector<double> rises;
  double screen = 0;  // the rise on the sequences that every head had

  [[nodiscard]] double rise() const { return stats::sum(rises) / stats::sum(targets); }
  // The rise is a ratio of sums, with sequences as the independent units. One sequence gives none.
  [[nodiscard]] double standard_error() const {
    const double mean = rise();
    std::vector<double> residuals(rises.size());
    for (size_t s = 0; s < rises.size(); ++s) residuals[s] = rises[s] - mean * targets[s];
    return stats::standard_deviation(residuals) * std::sqrt(rises.size()) / stats::sum(targets);
  }
};

std::map<HeadGroup, HeadEffect> measure(const Model& model, const Effect& effect,
                                        std::vector<HeadGroup> groups, const Sequences& sequences,
                                        Journal& journal, const std::string& version) {
  const bool screening = groups.empty();
  if (screening) groups = all_heads(model.architecture);
  std::ranges::transform(groups, groups.begin(), in_order);
  std::map<HeadGroup, HeadEffect> results;
  const auto run = [&](std::span<const forward::Sequence> text) {
    std::sort(groups.begin(), groups.end());
    const SweepSums sums = sweep(model,
                                 {effect.removal, effect.loss, groups, text,
                                  fmt::format("{} {} {}", version, effect.column, digest(text)),
                                  fmt::format("{} {}, {} heads on {} sequences", model.name,
                                              effect.column, groups.size(), text.size())},
                                 journal);
    for (size_t i = 0; i < groups.size(); ++i) {
      HeadEffect& result = results[groups[i]];
      for (size_t s = 0; s < text.size(); ++s) {
        result.targets.push_back(sums.targets[s]);
        result.baseline.push_back(sums.baseline.at(s));
        result.rises.push_back(sums.ablated[i].at(s) - sums.baseline[s]);
      }
    }
  };
  const size_t screened = std::min(kScreenSequences, sequences.size());
  run(std::span(sequences).first(screened));
  for (auto& [group, result] : results) result.screen = result.rise();
  if (screened == sequences.size()) return results;

  if (screening && groups.size() > kConfirmedHeads) {
    std::ranges::stable_sort(groups, std::greater<>(),
                             [&](const HeadGroup& group) { return results[group].screen; });
    groups.resize(kConfirmedHeads);
  }
  run(std::span(sequences).subspan(screened));
  return results;
}

struct Texts {
  TokenFile probes;
  TokenFile corpus;
};

// `sequences` and `baseline` are the first effect's; a second has its own under its name. A row of
// several heads has no layer or head, and only the column `heads` names it.
Table ablate(const Source& source, const AblateOptions& options, const std::vector<Effect>& effects,
             const Texts& given, Journal& journal) {
  const std::string& version = source.version();
  const Model model(source, checkpoint::Parts::All);
  warn_of_unread(model);
  if (!model.predicts())
    fail("{}: has no head that predicts the next token, and so no loss; ablate a language model",
         model.name);
  std::vector<Sequences> texts;  // all first, so that a bad file is reported at once
  for (const Effect& effect : effects) {
    std::optional<size_t> count = options.sequences;
    if (count && effect.loss == Loss::Corpus && effects.size() > 1 && !options.corpus)
      count = std::min(*count, kMostSamplesBeside);
    texts.push_back(
        effect.loss == Loss::Induction
            ? probe_sequences(model, given.probes, count, effect.probes, options.probe_length,
                              options.first_token)
            : corpus_sequences(model, given.corpus, count, options.seed, options.first_token));
  }
  const std::vector<HeadGroup> groups =
      options.heads.empty() ? all_heads(model.architecture) : options.heads;
  const bool joint =
      std::ranges::any_of(groups, [](const HeadGroup& group) { return group.size() > 1; });
  std::vector<Row> rows(groups.size());
  std::vector<Row> errors(groups.size());
  for (size_t i = 0; i < groups.size(); ++i) {
    rows[i] =
        groups[i].size() == 1 ? place(groups[i][0]) : Row{{"layer", kMissing}, {"head", kMissing}};
    if (joint) rows[i].emplace_back("heads", format_heads(groups[i], '+'));
  }
  for (size_t e = 0; e < effects.size(); ++e) {
    const std::string& column = effects[e].column;
    const std::string prefix = e == 0 ? "" : column + '_';
    const auto results = measure(model, effects[e], options.heads, texts[e], journal, version);
    for (size_t i = 0; i < groups.size(); ++i) {
      const HeadEffect& result = results.at(in_order(groups[i]));
      rows[i].insert(rows[i].end(),
                     {{prefix + "sequences", static_cast<double>(result.rises.size())},
                      {prefix + "baseline", at_float_precision(stats::sum(result.baseline) /
                                                               stats::sum(result.targets))},
                      {column, at_float_precision(result.rise())}});
      if (options.heads.empty())
        rows[i].emplace_back(column::screen(column), at_float_precision(result.screen));
      errors[i].emplace_back(column::standard_error(column),
                             at_float_precision(result.standard_error()));
    }
  }
  Table table;
  for (size_t i = 0; i < rows.size(); ++i) {
    rows[i].insert(rows[i].end(), errors[i].begin(), errors[i].end());
    table.append(rows[i]);
  }
  return table;
}

}  // namespace

AblateOptions options_for_effect(const std::string& column) {
  const std::vector<Effect> effects = every_effect();
  const auto effect = std::ranges::find(effects, column, &Effect::column);
  if (effect == effects.end()) fail("no ablation measures '{}'", column);
  AblateOptions options{.models = {}, .removal = effect->removal};
  if (std::ranges::count(effects, effect->removal, &Effect::removal) > 1)
    options.loss = effect->loss;
  return options;
}

Effects run_ablation(AblateOptions options, const std::optional<Path>& output,
                     const InMemory& in_memory) {
  const Stopwatch watch;
  options.tokens = name_of_sequences(options.tokens, in_memory.tokens, "the tokens in memory");
  options.corpus = name_of_sequences(options.corpus, in_memory.corpus, "the corpus in memory");
  const std::vector<Effect> effects = effects_of(options);
  const WarningsOnce once;
  const std::vector<Source> sources =
      all_checkpoints(find_checkpoints(options.models, options.revisions), in_memory);
  if (output)
    require_writable(table_paths(*output, "qkspec ablate"),
                     input_files(sources, {options.tokens, options.corpus}));
  const Texts given{TokenFile(options.tokens, in_memory.tokens),
                    TokenFile(options.corpus, in_memory.corpus)};
  Journal journal(output);
  for (const Source& source : sources) {
    for (const HeadGroup& group : options.heads) require_heads(source, group);
    if (source.stacks.size() > 1)
      warn(source.name + ": only its decoder is ablated, since the encoder has no loss");
    if (options.removal == Removal::Head) continue;
    const bool rotary = source.architecture.positions == Positions::Rope;
    if (options.removal == Removal::Phase && !rotary)
      fail("{}: has no rotary phase; choose --remove antisymmetric or symmetric", source.name);
    if (source.architecture.qkv_clamp > 0)
      fail(
          "{}: clamps its queries and keys, so a score has no such part to remove; choose --remove head",
          source.name);
    if (options.removal != Removal::Phase && rotary)
      warn(source.name +
           ": the term removed is that of M unrotated, which under RoPE is only part of a score");
  }
  Table table;
  for (const Source& source : sources) {
    append_labelled(table, {{"model", source.name}, {"revision", source.revision}},
                    ablate(source, options, effects, given, journal));
    source.release();
  }
  Row facts =
      provenance("ablate", sources, flags(options), watch.seconds() + journal.earlier_seconds());
  if (effects.back().loss == Loss::Corpus)
    facts.emplace_back(
        "corpus", options.corpus ? options.corpus->filename().string() : "the model's own samples");
  if (output) save_table(*output, table, facts);
  journal.discard();
  return {table, facts};
}

}  // namespace qkspec::scan
