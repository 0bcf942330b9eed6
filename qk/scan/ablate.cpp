#include "qk/scan/ablate.hpp"

#include <algorithm>

#include "qk/scan/checkpoints.hpp"
#include "qk/table/provenance.hpp"

namespace qkspec::scan {
namespace {

using checkpoint::Model;
using checkpoint::Source;
using forward::Removal;
using spectra::HeadIndex;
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

std::vector<Effect> effects_of(const AblateOptions& options) {
  std::vector<Effect> effects{{"dInd_rope", Removal::Phase, Loss::Induction, 200},
                              {"dICL_sym", Removal::Antisymmetric, Loss::Induction, 300},
                              {"dCE_sym", Removal::Antisymmetric, Loss::Corpus, 0},
                              {"dCE_anti", Removal::Symmetric, Loss::Corpus, 0}};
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
  return effects;
}

std::string flags(const AblateOptions& options) {
  std::string text = "--remove " + forward::kRemovals.of(options.removal);
  if (!options.heads.empty()) text += " --heads " + format_heads(options.heads);
  if (options.loss) text += " --loss " + kLosses.of(*options.loss);
  if (options.sequences) text += fmt::format(" --sequences {}", *options.sequences);
  if (options.tokens) text += " --tokens " + options.tokens->filename().string();
  if (options.corpus) text += " --corpus " + options.corpus->filename().string();
  return fmt::format("{} --seed {}", text, options.seed);
}

std::vector<HeadIndex> all_heads(const checkpoint::Architecture& a) {
  std::vector<HeadIndex> heads(a.layers * a.heads);
  for (size_t i = 0; i < heads.size(); ++i) heads[i] = {i / a.heads, i % a.heads};
  return heads;
}

struct HeadEffect {
  double sequences;
  double baseline;
  double rise;
  double screen;  // the rise on the sequences that every head had
};

std::map<HeadIndex, HeadEffect> measure(const Model& model, const Effect& effect,
                                        std::vector<HeadIndex> heads, const Sequences& sequences,
                                        Journal& journal, const std::string& version) {
  const bool screening = heads.empty();
  if (screening) heads = all_heads(model.architecture);
  std::sort(heads.begin(), heads.end());
  const auto run = [&](const std::vector<HeadIndex>& chosen,
                       std::span<const forward::Sequence> text) {
    return sweep(model,
                 {effect.removal, effect.loss, chosen, text,
                  fmt::format("{} {} {}", version, effect.column, digest(text)),
                  fmt::format("{} {}, {} heads on {} sequences", model.name, effect.column,
                              chosen.size(), text.size())},
                 journal);
  };
  const size_t screened = std::min(kScreenSequences, sequences.size());
  const SweepSums first = run(heads, std::span(sequences).first(screened));
  std::map<HeadIndex, HeadEffect> results;
  for (size_t i = 0; i < heads.size(); ++i) {
    const double rise = (first.ablated[i] - first.baseline) / first.targets;
    results[heads[i]] = {static_cast<double>(screened), first.baseline / first.targets, rise, rise};
  }
  if (screened == sequences.size()) return results;

  if (screening && heads.size() > kConfirmedHeads) {
    std::stable_sort(heads.begin(), heads.end(),
                     [&](HeadIndex a, HeadIndex b) { return results[a].rise > results[b].rise; });
    heads.resize(kConfirmedHeads);
    std::sort(heads.begin(), heads.end());
  }
  const SweepSums rest = run(heads, std::span(sequences).subspan(screened));
  const double targets = first.targets + rest.targets;
  for (size_t i = 0; i < heads.size(); ++i) {
    HeadEffect& result = results[heads[i]];
    result = {static_cast<double>(sequences.size()), (first.baseline + rest.baseline) / targets,
              (result.screen * first.targets + (rest.ablated[i] - rest.baseline)) / targets,
              result.screen};
  }
  return results;
}

// `sequences` and `baseline` are the first effect's; a second has its own under its name.
Table ablate(const Source& source, const AblateOptions& options, const std::vector<Effect>& effects,
             Journal& journal) {
  const Model model(source, checkpoint::Parts::All);
  std::vector<Sequences> texts;  // all first, so that a bad file is reported at once
  for (const Effect& effect : effects) {
    std::optional<size_t> count = options.sequences;
    if (count && effect.loss == Loss::Corpus && effects.size() > 1 && !options.corpus)
      count = std::min(*count, kMostSamplesBeside);
    texts.push_back(effect.loss == Loss::Induction
                        ? probe_sequences(model, {options.tokens, count}, effect.probes)
                        : corpus_sequences(model, {options.corpus, count}, options.seed));
  }
  const std::vector<HeadIndex> heads =
      options.heads.empty() ? all_heads(model.architecture) : options.heads;
  std::vector<Row> rows(heads.size());
  std::transform(heads.begin(), heads.end(), rows.begin(), place);
  for (size_t e = 0; e < effects.size(); ++e) {
    const std::string& column = effects[e].column;
    const std::string prefix = e == 0 ? "" : column + '_';
    const auto results =
        measure(model, effects[e], options.heads, texts[e], journal, source.version);
    for (size_t i = 0; i < heads.size(); ++i) {
      const HeadEffect& result = results.at(heads[i]);
      rows[i].insert(rows[i].end(), {{prefix + "sequences", result.sequences},
                                     {prefix + "baseline", at_float_precision(result.baseline)},
                                     {column, at_float_precision(result.rise)}});
      if (options.heads.empty())
        rows[i].emplace_back(column + "_screen", at_float_precision(result.screen));
    }
  }
  Table table;
  for (const Row& row : rows) table.append(row);
  return table;
}

}  // namespace

std::string arguments_of(const AblateOptions& options) {
  return command_line("ablate", options.models, options.revisions, flags(options));
}

Table run_ablation(const AblateOptions& options, const std::optional<Path>& output) {
  const Stopwatch watch;
  const std::vector<Effect> effects = effects_of(options);
  Journal journal(output);
  const std::vector<Source> sources = find_checkpoints(options.models, options.revisions);
  for (const Source& source : sources) {
    require_heads(source, options.heads);
    const bool rotary = source.architecture.positions == Positions::Rope;
    if (options.removal == Removal::Phase && !rotary)
      fail("{}: has no rotary phase; choose --remove antisymmetric or symmetric", source.name);
    if (options.removal != Removal::Phase && rotary)
      warn(source.name +
           ": the term removed is that of M unrotated, which under RoPE is only part of a score");
    warn_of_approximation(source);
  }
  Table table;
  for (const Source& source : sources) {
    append_labelled(table, {{"model", source.name}, {"revision", source.revision}},
                    ablate(source, options, effects, journal));
    source.release();
  }
  if (!output) return table;
  Row facts = provenance("ablate", sources, flags(options), watch.seconds());
  if (effects.back().loss == Loss::Corpus)
    facts.emplace_back(
        "corpus", options.corpus ? options.corpus->filename().string() : "the model's own samples");
  save_table(*output, table, facts);
  journal.discard();
  return table;
}

}  // namespace qkspec::scan
