#include "bench/evidence/catalogue.hpp"

#include <algorithm>
#include <set>

#include "bench/evidence/paper.hpp"
#include "qk/scan/repeated_weights.hpp"
#include "qk/scan/series.hpp"
#include "qk/table/csv.hpp"

namespace qkspec::bench {
namespace {

constexpr double kLongRun = 2000;  // steps, by which even arms that never form have parted

// The keys of a file that qkspec wrote, from its first and its last row alone. It gives nothing if
// those differ or cannot be read, and the whole file must then be read.
std::vector<KeyedTable> peek_at_keys(const Path& path) {
  const MappedFile file(path);
  const std::string_view text = file.bytes();
  const std::size_t second_row = text.find('\n', text.find('\n') + 1);
  if (!text.ends_with('\n') || second_row >= text.size() - 1) return {};
  const std::string ends = fmt::format("{}{}", text.substr(0, second_row),
                                       text.substr(text.rfind('\n', text.size() - 2)));
  try {
    std::vector<KeyedTable> parts = split_table(parse_csv(ends, path.string()));
    if (parts.size() == 1) return parts;
  } catch (const std::runtime_error&) {
    return {};
  }
  return {};
}

void list_record(const Path& folder, std::vector<Entry>& entries) {
  for (const Path& path : table_paths_under(folder)) {
    const std::string name = path.lexically_relative(record_folder());
    std::vector<KeyedTable> parts = peek_at_keys(path);
    const bool unread = !parts.empty();
    if (unread) parts[0].file = {name, "", Origin::Record};
    for (KeyedTable& part : unread ? parts : parts = read_table_file(path, name, Origin::Record))
      entries.emplace_back(std::move(part), unread ? std::optional(path) : std::nullopt);
  }
}

// Checkpoints that were scanned apart first meet here.
void warn_of_repeated_weights(const std::vector<Entry>& entries) {
  scan::RepeatedWeights weights;
  std::set<schema::Key> seen;
  for (const Entry& entry : entries) {
    if (entry.kind == TableKind::Heads && entry.training_step() && seen.insert(entry.key).second)
      weights.add(entry.scan().model, entry.scan().revision, entry.table());
  }
}

// If two names have the same heads, the record's stands, or a planned model's, or else the first
// one given.
Flaw copied_scan(const Entry& scan, const Entry& other) {
  const auto standing = [](const Entry* entry) {
    return std::tuple(entry->origin != Origin::Record, find_model(entry->label()) == nullptr,
                      entry);
  };
  if (!scan.is_final_scan() || !other.is_final_scan() || other.label() == scan.label() ||
      standing(&scan) < standing(&other) || !are_copies(scan.table(), other.table()))
    return {};
  return fmt::format("its heads are those of {}, and a copy is not another model",
                     other.scan().model);
}

// Arms that share a seed start alike, so such runs are copies only if they agree until formation.
Flaw copied_run(const Entry& run, const LossCurve& losses, const Entry& other,
                const LossCurve& other_losses) {
  if (!are_copies(losses, other_losses)) return {};
  const auto& ours = std::get<schema::RunKey>(run.key);
  const auto& theirs = std::get<schema::RunKey>(other.key);
  if (ours.arm == theirs.arm && ours.seed != theirs.seed)
    fail("{}: {} has the losses of seed {} in {}; a copy is not a new seed, so remove it",
         run.table().source, run.name(), theirs.seed, other.table().source);
  const double shared_steps = std::min(losses.rbegin()->first, other_losses.rbegin()->first);
  if (ours.seed == theirs.seed &&
      shared_steps < schema::formation_step(run.table()).value_or(kLongRun))
    return {};
  return fmt::format("it has the losses of {} in {}, and a copy is not another run", other.name(),
                     other.table().source);
}

// Only a table from outside the record is suspected, so the record alone is never read for this.
void mark_copies(std::vector<Entry>& entries) {
  std::map<const Entry*, LossCurve> curves;
  const auto losses = [&](const Entry& run) -> const LossCurve& {
    if (!curves.contains(&run)) curves[&run] = loss_curve(run.table());
    return curves[&run];
  };
  for (Entry& entry : entries) {
    if (entry.origin == Origin::Record || entry.kind == TableKind::Eigenvalues) continue;
    for (const Entry& other : entries) {
      if (other.kind != entry.kind || entry.kind == TableKind::Formation) continue;
      Flaw flaw;
      if (other.key == entry.key) {
        if (&other < &entry) flaw = rounded_copy(entry.table(), other.table());
      } else if (entry.kind == TableKind::Run) {
        flaw = copied_run(entry, losses(entry), other, losses(other));
      } else if (entry.kind == TableKind::Heads) {
        flaw = copied_scan(entry, other);
      }
      if (!entry.flaw) entry.flaw = flaw;
    }
  }
}

}  // namespace

Entry::Entry(KeyedTable part, std::optional<Path> unread_file)
    : kind(part.kind),
      key(part.key),
      origin(part.file.origin),
      part_(std::move(part)),
      unread_file_(std::move(unread_file)) {
  if (kind == TableKind::Heads) model = model_kind(*part_.table);
}

const KeyedTable& Entry::part() const {
  if (unread_file_) {
    const std::vector<KeyedTable> parts = read_table_file(*unread_file_, part_.file.name, origin);
    if (parts.size() != 1)
      fail("{}: mixes the rows of several tables; restore it from git, or run make replicate",
           unread_file_->string());
    part_ = parts[0];
    unread_file_.reset();
  }
  return part_;
}

std::optional<double> Entry::training_step() const { return scan::training_step(scan().revision); }

bool Entry::is_final_scan() const {
  return kind == TableKind::Heads && !training_step() && !untrained() && !scan().one_probe;
}

Entries Catalogue::newest_first(TableKind kind) const {
  Entries found;
  for (const Entry& entry : entries) {
    if (entry.kind == kind) found.push_back(&entry);
  }
  std::ranges::reverse(found);
  return found;
}

Path record_folder() { return data_folder() / "record"; }

std::vector<Entry> list_tables(const TableFolders& folders) {
  std::vector<Entry> entries;
  const Path record = record_folder() / folders.record_part;
  if (folders.record && std::filesystem::exists(record)) list_record(record, entries);
  for (const auto& [names, origin] :
       {std::pair{&folders.given, Origin::Given}, {&folders.live, Origin::Live}}) {
    for (const std::string& folder : *names) {
      std::vector<KeyedTable> parts = read_table_folder(folder, origin);
      if (parts.empty() && origin == Origin::Given)
        fail("{}: holds no heads, effects or run table; check --own-tables", folder);
      for (KeyedTable& part : parts) entries.emplace_back(std::move(part), std::nullopt);
    }
  }
  warn_of_repeated_weights(entries);
  mark_copies(entries);
  return entries;
}

}  // namespace qkspec::bench
