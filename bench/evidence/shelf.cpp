#include "bench/evidence/shelf.hpp"

#include <algorithm>
#include <set>

#include "bench/evidence/paper.hpp"
#include "qk/scan/repeated_weights.hpp"

namespace qkspec::bench {
namespace {

// Whether one could serve a rule in the other's place. Revisions of a trained model all can.
bool are_rivals(const KeyedTable& a, const KeyedTable& b) {
  if (a.kind != b.kind) return false;
  if (a.kind == TableKind::Run) return a.key == b.key;
  return a.label() == b.label() && a.training_step() == b.training_step() &&
         a.untrained() == b.untrained() && (a.kind != TableKind::Effects || a.key[2] == b.key[2]);
}

bool is_only_drawn(const KeyedTable& part) {
  return part.kind == TableKind::Eigenvalues || part.kind == TableKind::Formation;
}

}  // namespace

Shelf::Shelf(const TableFolders& folders) {
  if (const Path record = data_folder() / "record";
      folders.record && std::filesystem::exists(record))
    add(record, {.name = "", .sha256 = "", .recorded = true});
  for (const std::string& folder : folders.users) {
    const std::size_t before = parts_.size();
    add(folder, {.name = "", .sha256 = "", .given = true});
    if (parts_.size() == before)
      fail("{}: holds no heads, effects or run table; check --own-tables", folder);
  }
  for (const std::string& folder : folders.live)
    add(folder, {.name = "", .sha256 = "", .live = true});
  scan::RepeatedWeights copies;  // checkpoints that were scanned apart first meet here
  std::set<std::vector<std::string>> seen;
  for (const KeyedTable& part : parts_) {
    if (part.kind == TableKind::Heads && part.training_step() && seen.insert(part.key).second)
      copies.add(part.key[0], part.key[1], part.table);
    for (const KeyedTable* older = parts_.data(); !part.file.recorded && older != &part; ++older) {
      if (older->kind != part.kind || older->key != part.key || is_only_drawn(part)) continue;
      if (const Objection objection = object_to_rounding(part.table, older->table))
        rounded_copies_[&part] = *objection;
    }
  }
}

void Shelf::add(const Path& folder, const InputFile& origin) {
  std::ranges::move(read_table_folder(folder, origin), std::back_inserter(parts_));
}

std::vector<const KeyedTable*> Shelf::newest_first(TableKind kind) const {
  std::vector<const KeyedTable*> found;
  for (const KeyedTable& part : parts_) {
    if (part.kind == kind) found.push_back(&part);
  }
  std::ranges::reverse(found);
  return found;
}

bool Shelf::admits(const KeyedTable& part, Objection objection) {
  if (!objection && rounded_copies_.contains(&part)) objection = rounded_copies_[&part];
  if (objection)
    leave_out(refused_[&part] =
                  fmt::format("{} in {}, since {}", part.name(), part.table.source, *objection));
  return !objection;
}

void Shelf::leave_out(const std::string& what) {
  if (std::ranges::count(left_out_, what) == 0) left_out_.push_back(what);
}

// A table that was just measured is meant to stand in for its twin, and its verdicts say "live".
const KeyedTable* Shelf::displaced_by(const KeyedTable& part) const {
  for (const KeyedTable* older : newest_first(part.kind)) {
    if (older >= &part || !are_rivals(part, *older)) continue;
    const bool expected =
        older->file.sha256 == part.file.sha256 || (part.file.live && older->key == part.key);
    return expected ? nullptr : older;
  }
  return nullptr;
}

std::string Shelf::why_unused(const KeyedTable& part) const {
  for (const char* column : {"D_head", "prev"}) {
    if (part.kind == TableKind::Heads && !is_measured(part.table, column))
      return fmt::format("it has no values of {}", column);
  }
  const KeyedTable* newest = &part;
  for (const KeyedTable& other : parts_) {
    if (are_rivals(part, other) && !refused_.contains(&other)) newest = &other;
  }
  if (newest != &part) return newest->table.source + " was given after it";
  if (part.kind == TableKind::Run)
    return "no claim that ran asks for that arm and seed, with that shape and data";
  if (part.kind != TableKind::Heads) {
    const bool scanned = std::ranges::any_of(parts_, [&](const KeyedTable& scan) {
      return scan.kind == TableKind::Heads && scan.of_same_checkpoint(part);
    });
    return scanned ? "no claim that ran asks for it"
                   : "there is no scan of that model at that revision";
  }
  return part.training_step()
             ? "only series of three or more checkpoints of Pythia-160m and -410m are judged"
             : "no claim that ran can use that model";
}

Labels Shelf::account(const std::vector<InputFile>& used) const {
  Labels lines;
  const auto say = [&](const std::string& line) {
    if (std::ranges::count(lines, line) == 0) lines.push_back(line);
  };
  for (const KeyedTable& part : parts_) {
    if (part.file.recorded || is_only_drawn(part)) continue;
    const std::string& file = part.table.source;
    if (part.foreign_provenance)
      say(fmt::format(
          "{0}: has changed since {0}.json was written, so that provenance is not used.", file));
    if (std::ranges::count(used, part.file) > 0) {
      if (part.file.live && part.kind == TableKind::Heads && !part.untrained())
        say(fmt::format("Scanned live, {} serves in every verdict that reads it.", part.key[0]));
      if (const KeyedTable* older = displaced_by(part))
        say(fmt::format("{} replaces {} in {}.", file, older->name(),
                        older->file.recorded ? "the record" : older->table.source));
      if (const auto rounding = rounding_of(part.table))
        say(fmt::format("{}: {}, which can change ranks and formation steps.", file, *rounding));
    } else if (refused_.contains(&part)) {
      say("Left out: " + refused_.at(&part) + '.');
    } else if (!part.file.live) {
      say(fmt::format("{}: no verdict used {}, since {}.", file, part.name(), why_unused(part)));
    }
  }
  return lines;
}

}  // namespace qkspec::bench
