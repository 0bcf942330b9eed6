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
#include "qk/scan/weights.hpp"
#include "qk/schema/columns.hpp"
#include "qk/schema/fingerprint.hpp"
#include "qk/support/parallel.hpp"
#include "qk/support/progress.hpp"
#include "qk/table/provenance.hpp"

namespace qkspec::scan {
namespace {

using checkpoint::Model;
using checkpoint::Source;

constexpr std::size_t kSeriesProbes = 150;  // as in the paper
constexpr std::size_t kQuickProbes = 4;

bool runs_text(const ScanOptions& options) { return !options.weights_only && !options.untrained; }

void warn_of_unused(const ScanOptions& options) {
  const auto unused = [](const char* name, bool given, const char* why) {
    if (given) warn(fmt::format("--{} is not used, since {}", name, why));
  };
  const char* why =
      !runs_text(options) ? "no text is run through the model" : "--tokens gives the probes";
  if (!runs_text(options)) {
    unused("tokens", options.tokens.has_value(), why);
    unused("sequences", options.sequences.has_value(), why);
  } else if (!options.tokens) {
    return;
  }
  unused("settle", options.settle, why);
  unused("probe-length", options.probe_length.has_value(), why);
  unused("first-token", options.first_token.has_value(), why);
}

void warn_of_zero_heads(const std::string& model, const Table& heads) {
  std::vector<std::string> zero;
  for (std::size_t row = 0; row < heads.rows(); ++row) {
    if (schema::is_zero_head(heads, row)) zero.push_back(schema::head_name(heads, row));
  }
  if (zero.size() == 1)
    warn(fmt::format("{}: head {} has a zero operator, so its measures are missing", model,
                     zero[0]));
  if (zero.size() > 1)
    warn(fmt::format("{}: heads {} each have a zero operator, so their measures are missing", model,
                     checkpoint::some_of(zero, 12)));
}

// The journal keeps a scan's tables as a list, in this order.
constexpr std::array kTablesOfScan{&Scan::heads, &Scan::composition, &Scan::eigenvalues,
                                   &Scan::kernels};

Scan journalled(Journal& journal, const std::string& key, const std::function<Scan()>& compute) {
  std::vector<Table> tables = journal.part(key, [&] {
    Scan measured = compute();
    std::vector<Table> list;
    list.reserve(kTablesOfScan.size());
    for (const auto table : kTablesOfScan) list.push_back(std::move(measured.*table));
    return list;
  });
  Scan scan;
  for (std::size_t i = 0; i < tables.size(); ++i) scan.*kTablesOfScan.at(i) = std::move(tables[i]);
  return scan;
}

class Scanner {
 public:
  Scanner(const ScanOptions& options, const std::optional<Path>& output, const Sequences& tokens)
      : options_(options),
        tokens_(runs_text(options) ? options.tokens : std::nullopt, tokens),
        journal_(output) {}

  // A finished checkpoint of a series is kept whole, so that it is not downloaded again.
  Scan scan(const Source& source, bool series) {
    const std::string key =
        source.version() + ' ' + checkpoint::kStacks.of(source.architecture.stack);
    const auto compute = [&] { return measure(source, key, series); };
    if (!series) return compute();
    const auto first = runs_text(options_) && !options_.tokens && !options_.first_token
                           ? tokenizer_first_token(source)
                           : std::nullopt;
    return journalled(
        journal_,
        key + flags(options_) + digest(tokens_.sequences) + (first ? std::to_string(*first) : ""),
        compute);
  }
  [[nodiscard]] double earlier_seconds() const { return journal_.earlier_seconds(); }
  void finish() { journal_.discard(); }

  double weights_seconds = 0;
  double probes_seconds = 0;

 private:
  // The tables start at their `layer` column.
  Scan measure(const Source& source, const std::string& key, bool series) {
    const bool runs = runs_text(options_) && !source.architecture.has_experts;
    const Model model(source, runs ? checkpoint::Parts::All : checkpoint::Parts::Heads);
    warn_of_unread(model);
    if (runs != runs_text(options_))
      warn(model.name +
           ": is a mixture of experts, which qkspec cannot run, so only its weights are measured");
    if (!options_.quick && !model.predicts() && !model.architecture.names.unembedding.empty())
      warn(model.name +
           ": has no head that predicts the next token, so its losses and copying are missing");
    // A series that `train` saved gets the probes of its run table, so that the two agree.
    const std::size_t usual = options_.quick                        ? kQuickProbes
                              : series && !source.trained_by_qkspec ? kSeriesProbes
                                                                    : kProbes;
    const auto make_probes = [&](std::optional<std::size_t> count) {
      return probe_sequences(model, tokens_, count, usual, options_.probe_length,
                             options_.first_token);
    };
    const Sequences probes = runs ? make_probes(options_.sequences) : Sequences();
    // A quick scan keeps nothing for a restart, so that the times which it states are whole.
    Journal none(std::nullopt);
    Journal& journal = options_.quick ? none : journal_;
    const Stopwatch on_weights;
    Scan scan = measure_weights(model, journal, key);
    weights_seconds += on_weights.seconds();
    warn_of_zero_heads(model.name, scan.heads);
    if (!runs) return scan;
    const Stopwatch on_probes;
    const Table of_weights = scan.heads;
    add_behaviour(scan, model, probes, journal, key);
    if (options_.settle && !options_.tokens && schema::needs_more_probes(scan.heads)) {
      scan.heads = of_weights;
      add_behaviour(scan, model, make_probes(4 * probes.size()), journal, key);
    }
    probes_seconds += on_probes.seconds();
    return scan;
  }

  void add_behaviour(Scan& scan, const Model& model, const Sequences& probes, Journal& journal,
                     const std::string& key) const {
    Behaviour behaviour = measure_behaviour(model, probes, model.predicts() && !options_.quick,
                                            journal, key + " attention " + digest(probes));
    const bool as_in_paper = !options_.quick && !options_.tokens && !options_.first_token &&
                             probes.size() == kProbes && probes[0].size() == 2 * kProbeLength + 1;
    if (!as_in_paper)
      scan.heads.set("probes", std::vector(scan.heads.rows(), static_cast<double>(probes.size())));
    for (const Column& measured : behaviour.heads.columns()) scan.heads.add(measured);
    scan.kernels = std::move(behaviour.kernels);
  }

  Scan measure_weights(const Model& model, Journal& journal, const std::string& key) {
    const std::size_t layers = model.architecture.layers;
    Scan scan;
    WeightScanner scanner(model, options_);
    Progress progress(model.name + " weights", static_cast<double>(layers));
    for (std::size_t layer = 0; layer < layers; ++layer) {
      const Scan part =
          journalled(journal, fmt::format("{} {} weights {}", key, weight_flags(options_), layer),
                     [&] { return scanner.measure(layer); });
      for (const auto table : kTablesOfScan) (scan.*table).append(part.*table);
      progress.advance(1, fmt::format("layer {} of {}", layer + 1, layers));
    }
    return scan;
  }

  const ScanOptions& options_;
  TokenFile tokens_;
  Journal journal_;
};

// Adds one stack's tables to those of the whole scan, with the columns that say whose they are.
// The long tables name a stack only where a checkpoint is not simply a decoder.
void append(Scan& all, const Source& source, const std::string& revision, Scan one) {
  const checkpoint::Architecture& a = source.architecture;
  for (const auto member : kTablesOfScan) {
    Table& table = one.*member;
    if (table.rows() > 0 &&
        (member == &Scan::heads || source.stacks[0].stack == checkpoint::Stack::Encoder))
      table.set("stack", std::vector(table.rows(), checkpoint::kStacks.of(a.stack)));
  }
  Table& heads = one.heads;
  heads.set("causal", std::vector(heads.rows(), a.causal ? 1.0 : 0.0));
  heads.set(column::percentile(column::kDHead), schema::percentiles(heads.numbers(column::kDHead)));
  const bool decoder_only =
      a.causal && a.stack == checkpoint::Stack::Decoder && source.stacks.size() == 1;
  heads.set("decoder_only", std::vector(heads.rows(), decoder_only ? 1.0 : 0.0));
  heads.set("head_count", std::vector(heads.rows(), static_cast<double>(a.layers * a.heads)));
  heads.set("width", std::vector(heads.rows(), static_cast<double>(a.width)));
  heads.set("head_width", std::vector(heads.rows(), static_cast<double>(a.head_width)));
  const Row identity{{"model", source.name}, {"revision", revision}};
  Row description = identity;
  description.insert(description.end(),
                     {{"family", a.family}, {"positions", kPositions.of(a.positions)}});
  for (const auto member : kTablesOfScan)
    append_labelled(all.*member, member == &Scan::heads ? description : identity, one.*member);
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
      if (options.quick && runs_text(options) && stack.architecture.has_experts)
        fail(
            "{}: is a mixture of experts, which qkspec cannot run; "
            "qkspec scan --weights-only measures its weights",
            stack.name);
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
      const Scan one = scanner.scan(stack, series);
      append(all, stack, options.untrained ? std::string(schema::kUntrained) : source.revision,
             one);
      copies.add(source.name, source.revision, one.heads);
    }
    source.release();
  }
  all.provenance =
      provenance("scan", sources, flags(options), watch.seconds() + scanner.earlier_seconds());
  if (options.quick)
    all.provenance.insert(all.provenance.end(), {{"threads", static_cast<double>(thread_count())},
                                                 {"weights_seconds", scanner.weights_seconds},
                                                 {"probes_seconds", scanner.probes_seconds}});
  if (!output) return all;
  save_scan(*output, all, all.provenance);
  scanner.finish();
  return all;
}

std::vector<Path> files_of_models(const ScanOptions& options) {
  return input_files(find_checkpoints(options.models, options.revisions, false), {});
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
