#include "qk/scan/options.hpp"

#include "qk/eig/solvers.hpp"
#include "qk/options/settings.hpp"
#include "qk/scan/checkpoints.hpp"

namespace qkspec::scan {
namespace {

constexpr std::uint64_t kMaxDraws = 1'000'000;

// command_line() states the revisions, since provenance names those that were found.
Setting revision_setting(Words& revisions) {
  return {"revision", "REV", "a branch, tag, commit or subfolder of the model (default: main)",
          field::text(revisions), Stated::Never};
}

Settings probe_settings(std::optional<Path>& tokens, std::optional<std::size_t>& length,
                        std::optional<std::size_t>& first) {
  return {
      {"tokens", "FILE", "your own probes: token ids, one sequence on each line",
       field::file(tokens)},
      {"probe-length", "N",
       fmt::format("a probe is N random tokens, and then the same again (default: {})",
                   kProbeLength),
       field::count(length, 2, kMaxLength / 2)},
      {"first-token", "N",
       "the id of the token that starts each sequence (default: the one that the model's tokenizer or config names)",
       field::count(first, 0, INT32_MAX)}};
}

Field composition_field(std::optional<std::vector<spectra::HeadIndex>>& heads) {
  using Heads = std::vector<spectra::HeadIndex>;
  return field::custom(
      heads,
      [](const std::string& word, const std::string& subject) {
        return word == "none" ? Heads() : parse_heads(word, subject);
      },
      [](const Heads& chosen) { return chosen.empty() ? "none" : format_heads(chosen); });
}

// A stopped scan keeps its measures of the weights for as long as these stay the same.
Settings weight_settings(ScanOptions& o) {
  return {
      {"untrained", "", "measure random weights of the model's shape, in place of its own",
       field::on_switch(o.untrained)},
      {"quick", "",
       "measure only each head's spectrum, phase and attention, on 4 probes unless --sequences says otherwise",
       field::on_switch(o.quick)},
      {"null", "DRAWS",
       "also compare each head with this many random ones that have its singular values",
       field::count(o.null_draws, 0, kMaxDraws)},
      {"composition", "LIST",
       "the heads, such as 5.1,6.9, or none, for which to measure how much their keys read from each earlier head (default: all)",
       composition_field(o.composition)},
      {"seed", "N", "the seed for --null and --untrained", field::seed(o.seed), Stated::Always},
      {"solver", "NAME", "the eigenvalue solver: {}", field::choice(o.solver, eig::kSolvers),
       Stated::Always}};
}

}  // namespace

Settings settings_of(ScanOptions& o) {
  return Settings{
             revision_setting(o.revisions),
             {"discard-download", "", "delete downloaded weights once they are measured",
              field::on_switch(o.discard_downloads), Stated::Never},
             {"weights-only", "", "measure the weights, and do not run the model",
              field::on_switch(o.weights_only)},
             {"sequences", "N",
              "how many probes to run (default: 200, or 150 for each of several checkpoints that qkspec did not train)",
              field::count(o.sequences, 1, kMaxSequences)},
             {"settle", "",
              "run four times as many probes if a close call between heads could change the fingerprint",
              field::on_switch(o.settle)}} +
         probe_settings(o.tokens, o.probe_length, o.first_token) +
         Settings{{"stack", "WHICH", "in a model with an encoder and a decoder, scan only the {}",
                   field::choice(o.stack, checkpoint::kStacks)}} +
         weight_settings(o);
}

Settings settings_of(AblateOptions& o) {
  return Settings{
             revision_setting(o.revisions),
             {"remove", "PART",
              "what to remove: head (all of its output), phase (the sine terms that RoPE puts in its scores), or the symmetric or antisymmetric part of its query-key matrix",
              field::choice(o.removal, forward::kRemovals), Stated::Required},
             {"heads", "LIST",
              "the heads to test, such as 5.2,3.10+3.2, where + removes two together (default: a short test of every head, then a full one of the 16 that matter most)",
              field::custom(o.heads, parse_groups, format_groups)},
             {"loss", "KIND",
              "measure only this loss: {}; without it, --remove head and antisymmetric measure both",
              field::choice(o.loss, kLosses)},
             {"sequences", "N",
              "how many probes or lines of the corpus to run (default: the paper's 200 or 300 probes, and all of the corpus)",
              field::count(o.sequences, 1, kMaxSequences)}} +
         probe_settings(o.tokens, o.probe_length, o.first_token) +
         Settings{
             {"corpus", "FILE",
              "the text for the corpus loss, as token ids (default: 32 samples that the model writes)",
              field::file(o.corpus)},
             {"seed", "N", "the seed for the samples that the model writes", field::seed(o.seed),
              Stated::Always}};
}

std::string flags(ScanOptions options) {
  options.weights_only |= options.untrained;
  return qkspec::flags(std::move(options));
}

std::string flags(AblateOptions options) { return qkspec::flags(std::move(options)); }

std::string weight_flags(ScanOptions options) {
  ScanOptions defaults;
  return flags_of(weight_settings(options), weight_settings(defaults));
}

std::string arguments_of(const ScanOptions& options) {
  return command_line("scan", options.models, options.revisions, flags(options));
}

std::string arguments_of(const AblateOptions& options) {
  return command_line("ablate", options.models, options.revisions, flags(options));
}

}  // namespace qkspec::scan
