// Tells the user what became of each table from outside the record.
#include <fmt/ranges.h>

#include <cmath>

#include "bench/evidence/select.hpp"
#include "qk/support/contains.hpp"

namespace qkspec::bench {
namespace {

// Whether a rule could read one in the other's place. The revisions of a trained model all can.
bool are_alternatives(const Entry& a, const Entry& b) {
  if (a.kind != b.kind) return false;
  if (a.kind == TableKind::Run) return a.key == b.key;
  const auto effect = [](const Entry& entry) {
    const auto* key = std::get_if<schema::EffectKey>(&entry.key);
    return key != nullptr ? std::pair(key->effect, key->of_groups)
                          : std::pair(std::string(), false);
  };
  return a.label() == b.label() && a.training_step() == b.training_step() &&
         a.untrained() == b.untrained() && a.scan().one_probe == b.scan().one_probe &&
         effect(a) == effect(b);
}

// A table that was just measured is meant to stand in for the recorded one, so that is not news.
const Entry* replaced_by(const Catalogue& catalogue, const Entry& entry) {
  for (const Entry* older : catalogue.newest_first(entry.kind)) {
    if (older >= &entry || !are_alternatives(entry, *older)) continue;
    const bool expected = older->part().file.sha256 == entry.part().file.sha256 ||
                          (entry.origin == Origin::Live && older->key == entry.key);
    return expected ? nullptr : older;
  }
  return nullptr;
}

std::string why_unused(const Catalogue& catalogue, const Entry& entry,
                       const std::vector<Rejection>& rejected) {
  for (const char* measure : {column::kDHead, column::kPrev}) {
    if (entry.kind == TableKind::Heads && !schema::is_measured(entry.table(), measure))
      return fmt::format("it has no values of {}", measure);
  }
  for (const Entry* other : catalogue.newest_first(entry.kind)) {
    if (other > &entry && are_alternatives(entry, *other) &&
        !contains(rejected, other, &Rejection::table))
      return other->table().source + " was given after it";
  }
  if (entry.kind == TableKind::Run)
    return "no claim that ran asks for that arm and seed, with that shape and data";
  if (entry.kind != TableKind::Heads)
    return contains(catalogue.newest_first(TableKind::Heads), entry.scan(), &Entry::scan)
               ? "no claim that ran asks for it"
               : "there is no scan of that model at that revision";
  return entry.training_step()
             ? "only series of three or more checkpoints of Pythia-160m and -410m are judged"
             : "no claim that ran can use that model";
}

std::string when_formed(const Run& run) {
  const auto step = schema::kPaperFormation.step(*run.table);
  return step ? fmt::format("learnt induction at step {}", *step) : "did not learn induction";
}

// Empty unless it is a sound run of one of the paper's arms.
std::string compare_live_run(const Catalogue& catalogue, const Entry& entry) {
  const Recipe recipe = train::recipe_of(entry.table(), 0);
  const Recipe arm = on_own_streams(with_seed(recipe, 0));
  if (!contains(kGrid, arm)) return "";
  const bool replay = recipe.variant.streams == train::Streams::Paper;
  RunReading reading = kReadsFormation;
  reading.with_authors = replay;
  const Runs need{{with_seed(recipe, 0)}, {recipe.seed, recipe.seed}, {}, reading};
  const Selection selection = select(catalogue, {need}, EvidenceKind::Own);
  if (!contains(selection.used, &entry)) return "";
  const Run& kept = selection.evidence.all_runs[0];
  const Run& live = kept.live ? *kept.live : kept;
  Labels parts;
  const auto compare = [&](const Run& other, const char* whose) {
    const CurveGap gap = curve_gap(live, other);
    const auto place =
        static_cast<int>(std::ceil(std::log10(std::max({gap.before, gap.after, 1e-6}))));
    parts.push_back(fmt::format(
        "{:.{}f} of {}{}", std::pow(10.0, place), std::max(-place, 0), whose,
        when_formed(other) == when_formed(live) ? "" : ", which " + when_formed(other)));
  };
  if (kept.live)
    compare(kept, kept.file.origin == Origin::Record ? "the record's" : "your table's");
  for (const Run& original : selection.evidence.authors_runs) compare(original, "the author's");
  return fmt::format("Trained live, {} {} ({}) {}.", replay ? "the paper's seed" : "seed",
                     recipe.seed, plain_name(arm), when_formed(live)) +
         (parts.empty()
              ? ""
              : fmt::format(" Its loss stays within {}.", fmt::join(parts, ", and within ")));
}

}  // namespace

Labels describe_given_tables(const Catalogue& catalogue, const Entries& used,
                             const std::vector<Rejection>& rejected) {
  Labels lines;
  const auto say = [&](const std::string& line) {
    if (!line.empty() && !contains(lines, line)) lines.push_back(line);
  };
  for (const Entry& entry : catalogue.entries) {
    if (entry.origin == Origin::Live && entry.kind == TableKind::Run)
      say(compare_live_run(catalogue, entry));
  }
  for (const Entry& entry : catalogue.entries) {
    const bool only_drawn =
        entry.kind == TableKind::Eigenvalues || entry.kind == TableKind::Formation;
    if (entry.origin == Origin::Record || only_drawn) continue;
    const std::string& file = entry.table().source;
    if (entry.part().foreign_provenance)
      say(fmt::format(
          "{0}: has changed since {0}.json was written, so that provenance is not used.", file));
    if (contains(used, &entry)) {
      if (entry.origin == Origin::Live && entry.kind == TableKind::Heads && !entry.untrained())
        say(fmt::format("Scanned live, {} is used in every verdict that reads it.",
                        entry.scan().model));
      if (const Entry* older = replaced_by(catalogue, entry))
        say(fmt::format("{} replaces {} in {}.", file, older->name(),
                        older->origin == Origin::Record ? "the record" : older->table().source));
      if (const auto rounding = rounding_of(entry.table()))
        say(fmt::format("{}: {}, which can change ranks and formation steps.", file, *rounding));
    } else if (const auto rejection = std::ranges::find(rejected, &entry, &Rejection::table);
               rejection != rejected.end()) {
      say("Left out: " + rejection->words + '.');
    } else if (entry.origin == Origin::Given) {
      say(fmt::format("{}: no verdict used {}, since {}.", file, entry.name(),
                      why_unused(catalogue, entry, rejected)));
    }
  }
  return lines;
}

}  // namespace qkspec::bench
