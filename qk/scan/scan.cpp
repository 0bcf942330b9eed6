#include "qk/scan/scan.hpp"

#include "qk/checkpoint/folders.hpp"
#include "qk/checkpoint/tokenizer.hpp"
#include "qk/eig/blas.hpp"
#include "qk/eig/solvers.hpp"
#include "qk/scan/behaviour.hpp"
#include "qk/scan/checkpoints.hpp"
#include "qk/scan/repeated_weights.hpp"
#include "qk/scan/saving.hpp"
#include "qk/scan/series.hpp"
#include "qk/scan/summary.hpp"
#include "qk/scan/weights.hpp"
#include "qk/support/progress.hpp"
#include "qk/table/provenance.hpp"

namespace qkspec::scan {
namespace {

using checkpoint::Model;
using checkpoint::Source;

constexpr std::size_t kSeriesProbes = 150;  // as in the paper

bool runs_text(const ScanOptions& options) { return !options.weights_only && !options.untrained; }

void warn_of_unused(const ScanOptions& options) {
  for (const auto& [name, given] : {std::pair{"tokens", options.tokens.has_value()},
                                    {"sequences", options.sequences.has_value()},
                                    {"probe-length", options.probe_length.has_value()}}) {
    if (given && !runs_text(options))
      warn(fmt::format("--{} is not used, since no text is run through the model", name));
  }
  if (options.probe_length && options.tokens)
    warn("--probe-length is not used, since --tokens gives the probes");
}

void warn_of_zero_heads(const std::string& model, const Table& heads) {
  std::vector<std::string> zero;
  for (std::size_t row = 0; row < heads.rows(); ++row) {
    if (heads.numbers("rank")[row] == 0) zero.push_back(head_name(heads, row));
  }
  if (zero.size() == 1)
    warn(fmt::format("{}: head {} has a zero operator, so its measures are missing", model,
                     zero[0]));
  if (zero.size() > 1)
    warn(fmt::format("{}: heads {} each have a zero operator, so their measures are missing", model,
                     checkpoint::some_of(zero, 12)));
}

class Scanner {
 public:
  Scanner(const ScanOptions& options, const std::optional<Path>& output, const Sequences& tokens)
      : options_(options),
        tokens_(runs_text(options) ? options.tokens : std::nullopt, tokens),
        journal_(output) {}

  // A finished checkpoint of a series is kept whole, so that it is not downloaded again.
  std::vector<Table> tables(const Source& source, bool series) {
    const std::string key =
        source.version() + ' ' + checkpoint::kStacks.of(source.architecture.stack);
    const auto compute = [&] { return measure(source, key, series); };
    if (!series) return compute();
    const auto first =
        runs_text(options_) && !options_.tokens ? tokenizer_first_token(source) : std::nullopt;
    return journal_.part(
        key + flags(options_) + digest(tokens_.sequences) + (first ? std::to_string(*first) : ""),
        compute);
  }
  void finish() { journal_.discard(); }

 private:
  // Heads, composition, eigenvalues and kernels, each from its `layer` column.
  std::vector<Table> measure(const Source& source, const std::string& key, bool series) {
    const bool runs = runs_text(options_) && !source.architecture.has_experts;
    const Model model(source, runs ? checkpoint::Parts::All : checkpoint::Parts::Heads);
    warn_of_unread(model);
    if (runs != runs_text(options_))
      warn(model.name +
           ": is a mixture of experts, which qkspec cannot run, so only its weights are measured");
    if (!model.predicts() && !model.architecture.names.unembedding.empty())
      warn(model.name +
           ": has no head that predicts the next token, so its losses and copying are missing");
    // A series that `train` saved gets the probes of its run table, so that the two agree.
    const std::size_t usual = series && !source.trained_by_qkspec ? kSeriesProbes : kProbes;
    const Sequences probes =
        runs ? probe_sequences(model, tokens_, options_.sequences, usual, options_.probe_length)
             : Sequences();
    std::vector<Table> tables = measure_weights(model, key);
    warn_of_zero_heads(model.name, tables[0]);
    if (!runs) return tables;
    Behaviour behaviour =
        measure_behaviour(model, probes, journal_, key + " attention " + digest(probes));
    for (const Column& column : behaviour.heads.columns()) tables[0].add(column);
    tables[3] = std::move(behaviour.kernels);
    return tables;
  }

  std::vector<Table> measure_weights(const Model& model, const std::string& key) {
    const std::size_t layers = model.architecture.layers;
    std::vector<Table> tables(4);
    WeightScanner scanner(model, options_);
    Progress progress(model.name + " weights", static_cast<double>(layers));
    for (std::size_t layer = 0; layer < layers; ++layer) {
      const std::vector<Table> parts =
          journal_.part(fmt::format("{} {} weights {}", key, weight_flags(options_), layer), [&] {
            const Scan scan = scanner.measure(layer);
            return std::vector{scan.heads, scan.composition, scan.eigenvalues};
          });
      for (std::size_t i = 0; i < parts.size(); ++i) tables.at(i).append(parts[i]);
      progress.advance(1, fmt::format("layer {} of {}", layer + 1, layers));
    }
    return tables;
  }

  const ScanOptions& options_;
  TokenFile tokens_;
  Journal journal_;
};

// The long tables name a stack only where a checkpoint is not simply a decoder.
void append(Scan& all, const Source& source, const std::string& revision,
            std::vector<Table> tables) {
  const checkpoint::Architecture& a = source.architecture;
  for (Table& table : tables) {
    if (table.rows() > 0 &&
        (&table == tables.data() || source.stacks[0].stack == checkpoint::Stack::Encoder))
      table.set("stack", std::vector(table.rows(), checkpoint::kStacks.of(a.stack)));
  }
  tables[0].set("causal", std::vector(tables[0].rows(), a.causal ? 1.0 : 0.0));
  tables[0].set("D_head_percentile", percentiles(tables[0].numbers("D_head")));
  const bool decoder_only =
      a.causal && a.stack == checkpoint::Stack::Decoder && source.stacks.size() == 1;
  tables[0].set("decoder_only", std::vector(tables[0].rows(), decoder_only ? 1.0 : 0.0));
  tables[0].set("head_count",
                std::vector(tables[0].rows(), static_cast<double>(a.layers * a.heads)));
  const Row identity{{"model", source.name}, {"revision", revision}};
  Row description = identity;
  description.insert(description.end(),
                     {{"family", a.family}, {"positions", kPositions.of(a.positions)}});
  append_labelled(all.heads, description, tables.at(0));
  append_labelled(all.composition, identity, tables.at(1));
  append_labelled(all.eigenvalues, identity, tables.at(2));
  append_labelled(all.kernels, identity, tables.at(3));
}

}  // namespace

Scan run_scan(ScanOptions options, const std::optional<Path>& output, const InMemory& given) {
  const Stopwatch watch;
  const WarningsOnce once;  // the checkpoints of a series share most of theirs
  const eig::OneBlasThread alone;
  options.tokens = name_of_sequences(options.tokens, given.tokens, "the tokens in memory");
  warn_of_unused(options);
  const std::vector<Source> sources = all_checkpoints(
      find_checkpoints(options.models, options.revisions, options.discard_downloads), given);
  if (output) require_writable(scan_paths(*output), input_files(sources, {options.tokens}));
  for (const Source& source : sources) {
    for (const Source& stack : stacks_of(source, options.stack)) {
      if (options.composition) require_heads(stack, *options.composition);
      warn_of_approximation(stack);
    }
  }
  Scanner scanner(options, output, given.tokens);
  Scan all;
  RepeatedWeights copies;
  for (const Source& source : sources) {
    const bool series = std::ranges::count(sources, source.name, &Source::name) > 1;
    // Once for both stacks, and of the weights as they are now.
    static_cast<void>(source.version());
    for (const Source& stack : stacks_of(source, options.stack)) {
      const std::vector<Table> tables = scanner.tables(stack, series);
      append(all, stack, options.untrained ? std::string(kUntrained) : source.revision, tables);
      copies.add(source.name, source.revision, tables[0]);
    }
    source.release();
  }
  all.provenance = provenance("scan", sources, flags(options), watch.seconds());
  if (!output) return all;
  save_scan(*output, all, all.provenance);
  scanner.finish();
  return all;
}

std::vector<HeadFactors> head_factors(const Source& source,
                                      const std::vector<spectra::HeadIndex>& heads) {
  require_heads(source, heads);
  const Model model(source, checkpoint::Parts::Heads);
  std::vector<HeadFactors> factors;
  factors.reserve(heads.size());
  for (const spectra::HeadIndex head : heads)
    factors.push_back({spectra::query_factor(model, head), spectra::key_factor(model, head)});
  return factors;
}

}  // namespace qkspec::scan
