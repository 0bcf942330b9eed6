#include "qk/scan/scan.hpp"

#include "qk/eig/backends.hpp"
#include "qk/scan/behaviour.hpp"
#include "qk/scan/checkpoints.hpp"
#include "qk/scan/repeated_weights.hpp"
#include "qk/scan/weights.hpp"
#include "qk/support/progress.hpp"
#include "qk/table/provenance.hpp"

namespace qkspec::scan {
namespace {

using checkpoint::Model;
using checkpoint::Source;

// The paper's sizes.
constexpr std::size_t kProbes = 200;
constexpr std::size_t kSeriesProbes = 150;

bool runs_text(const ScanOptions& options) { return !options.weights_only && !options.untrained; }

std::string weight_flags(const ScanOptions& options) {
  std::string text = options.untrained ? "--untrained " : "";
  if (options.null_draws > 0) text += fmt::format("--null {} ", options.null_draws);
  if (const auto& heads = options.composition)
    text += fmt::format("--composition {} ", heads->empty() ? "none" : format_heads(*heads));
  return fmt::format("{}--seed {} --solver {}", text, options.seed,
                     eig::kSolvers.of(options.solver));
}

std::string flags(const ScanOptions& options) {
  std::string text = runs_text(options) ? "" : "--weights-only ";
  if (options.sequences) text += fmt::format("--sequences {} ", *options.sequences);
  if (options.tokens) text += fmt::format("--tokens {} ", options.tokens->filename().string());
  return text + weight_flags(options);
}

// Heads, composition, eigenvalues and kernels, each from its `layer` column.
std::vector<Table> measure(const Source& source, const ScanOptions& options, bool series,
                           Journal& journal) {
  const Model model(source, runs_text(options) ? checkpoint::Parts::All : checkpoint::Parts::Heads);
  const Sequences probes = runs_text(options)
                               ? probe_sequences(model, {options.tokens, options.sequences},
                                                 series ? kSeriesProbes : kProbes)
                               : Sequences();
  std::vector<Table> tables(4);
  {
    const std::size_t layers = model.architecture.layers;
    WeightScanner scanner(model, options);
    Progress progress(model.name + " weights", static_cast<double>(layers));
    for (std::size_t layer = 0; layer < layers; ++layer) {
      const std::vector<Table> parts = journal.part(
          fmt::format("{} {} weights {}", source.version, weight_flags(options), layer), [&] {
            const Scan scan = scanner.measure(layer);
            return std::vector{scan.heads, scan.composition, scan.eigenvalues};
          });
      for (std::size_t i = 0; i < parts.size(); ++i) tables.at(i).append(parts[i]);
      progress.advance(1, fmt::format("layer {} of {}", layer + 1, layers));
    }
  }
  if (!runs_text(options)) return tables;
  Behaviour behaviour =
      measure_behaviour(model, probes, journal, source.version + " attention " + digest(probes));
  for (const Column& column : behaviour.heads.columns()) tables[0].add(column);
  tables[3] = std::move(behaviour.kernels);
  return tables;
}

// The main table goes last, so that it never stands beside an older scan's long tables.
void save(const Path& output, const Scan& scan, const Row& facts) {
  for (const auto& [name, table] : {std::pair{".composition.csv", &scan.composition},
                                    {".eigenvalues.csv", &scan.eigenvalues},
                                    {".kernels.csv", &scan.kernels}}) {
    if (std::filesystem::is_other(output)) break;
    const Path path = with_suffix(Path(output).replace_extension(), name);
    if (table->rows() > 0) {
      save_table(path, *table, facts);
    } else {
      std::filesystem::remove(path);
      std::filesystem::remove(with_suffix(path, ".json"));
    }
  }
  save_table(output, scan.heads, facts);
}

}  // namespace

std::string arguments_of(const ScanOptions& options) {
  return command_line("scan", options.models, options.revisions, flags(options));
}

Scan run_scan(const ScanOptions& options, const std::optional<Path>& output) {
  const Stopwatch watch;
  Journal journal(output);
  const std::vector<Source> sources = find_checkpoints(options.models, options.revisions);
  for (const Source& source : sources) {
    if (options.composition) require_heads(source, *options.composition);
    warn_of_approximation(source);
  }
  const bool series = sources.size() > 1 && sources[0].name == sources[1].name;
  Scan all;
  RepeatedWeights copies;
  for (const Source& source : sources) {
    const auto compute = [&] { return measure(source, options, series, journal); };
    // A finished checkpoint of a series is kept whole, so that it is not downloaded again.
    const std::vector<Table> tables =
        series
            ? journal.part(source.version + flags(options) + file_digest(options.tokens), compute)
            : compute();
    source.release();
    const Row identity{{"model", source.name},
                       {"revision", options.untrained ? std::string(kUntrained) : source.revision}};
    Row description = identity;
    description.insert(description.end(),
                       {{"family", source.architecture.family},
                        {"positions", kPositions.of(source.architecture.positions)}});
    append_labelled(all.heads, description, tables.at(0));
    append_labelled(all.composition, identity, tables.at(1));
    append_labelled(all.eigenvalues, identity, tables.at(2));
    append_labelled(all.kernels, identity, tables.at(3));
    copies.add(source.name, source.revision, tables[0]);
  }
  if (!output) return all;
  save(*output, all, provenance("scan", sources, flags(options), watch.seconds()));
  journal.discard();
  return all;
}

}  // namespace qkspec::scan
