#include "qk/scan/scan.hpp"

#include <fmt/format.h>

#include <cmath>
#include <set>

#include "qk/eig/backends.hpp"
#include "qk/kernels/machine.hpp"
#include "qk/scan/weights.hpp"
#include "qk/support/progress.hpp"
#include "qk/table/journal.hpp"
#include "qk/table/provenance.hpp"

namespace qkspec::scan {
namespace {

using checkpoint::Model;

std::string flags(const ScanOptions& options) {
  return fmt::format("--weights-only{}{} --seed {} --solver {}",
                     options.untrained ? " --untrained" : "",
                     options.null_draws > 0 ? fmt::format(" --null {}", options.null_draws) : "",
                     options.seed, eig::kSolvers.of(options.solver));
}

void append_labelled(Table& all, const Row& labels, const Table& part) {
  if (part.rows() == 0) return;
  Table labelled;
  for (const auto& [name, cell] : labels)
    labelled.set(name, std::vector(part.rows(), std::get<std::string>(cell)));
  for (const Column& column : part.columns()) labelled.add(column);
  all.append(labelled);
}

void scan_model(const Model& model, const ScanOptions& options, Journal& journal, Scan& all) {
  const checkpoint::Architecture& a = model.architecture;
  const Row identity{{"model", model.name},
                     {"revision", options.untrained ? std::string(kUntrained) : model.revision}};
  Row description = identity;
  description.insert(description.end(),
                     {{"family", a.family}, {"positions", kPositions.of(a.positions)}});
  WeightScanner scanner(model, options);
  Progress progress(model.name + " weights", static_cast<double>(a.layers));
  for (std::size_t layer = 0; layer < a.layers; ++layer) {
    const std::vector<Table> parts =
        journal.part(fmt::format("{} {} weights {}", model.version, flags(options), layer), [&] {
          const Scan scan = scanner.measure(layer);
          return std::vector{scan.heads, scan.composition, scan.eigenvalues};
        });
    append_labelled(all.heads, description, parts.at(0));
    append_labelled(all.composition, identity, parts.at(1));
    append_labelled(all.eigenvalues, identity, parts.at(2));
    progress.advance(1, fmt::format("layer {} of {}", layer + 1, a.layers));
  }
}

// The main table goes last, so that it never stands beside an older scan's long tables.
void save(const Path& output, const Scan& scan, const Row& facts) {
  for (const auto& [name, table] : {std::pair{".composition.csv", &scan.composition},
                                    {".eigenvalues.csv", &scan.eigenvalues}}) {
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

Scan run_scan(const ScanOptions& options, const std::optional<Path>& output) {
  const Stopwatch watch;
  Journal journal(output);
  Scan scan;
  std::vector<std::string> names;
  std::vector<std::string> versions;
  std::set<std::pair<std::string, std::string>> seen;
  for (const std::string& source : options.models) {
    for (const std::string& revision :
         options.revisions.empty() ? std::vector<std::string>{""} : options.revisions) {
      const Model model(source, revision);
      if (!seen.emplace(model.name, model.revision).second) {
        fail("{}: a second model is named {} at {}; name each once, or rename a folder", source,
             model.name, model.revision);
      }
      scan_model(model, options, journal, scan);
      if (names.empty() || names.back() != model.name) names.push_back(model.name);
      versions.push_back(model.version);
    }
  }
  if (!output) return scan;
  std::string command = fmt::format("qkspec scan {} {}", fmt::join(names, " "), flags(options));
  for (const std::string& revision : options.revisions) command += " --revision " + revision;
  save(*output, scan,
       {{"command", command},
        {"checkpoints", fmt::format("{}", fmt::join(versions, " "))},
        {"instruction_set", kernels::instruction_set()},
        {"blas_kernel", eig::blas_kernel()},
        {"seconds", std::round(watch.seconds())}});
  journal.discard();
  return scan;
}

}  // namespace qkspec::scan
