// Chooses the tables on which a verdict rests. A rule sees those tables, and no others.
#pragma once

#include "bench/evidence/catalogue.hpp"
#include "bench/evidence/evidence.hpp"

namespace qkspec::bench {

struct Rejection {
  const Entry* table;  // null for what several tables lack together
  std::string words;   // "ape sym seed 0 in run.csv, since it stops at step 100"
};

struct Selection {
  Evidence evidence;
  /// Our own tables that the evidence holds, and the files of all of its tables.
  Entries used{};
  InputFiles inputs{};
  std::vector<Rejection> rejected{};

  /// The needs that are not met. A claim is judged on the models that are there, but has no answer
  /// without all of its runs.
  Labels missing_models{};
  Labels missing_runs{};  // "ape sym seeds 3, 4"
  std::optional<Lack> lack{};

  std::string coverage{};  // "3 of 7 models"
  Labels notes{};
};

/// A pure function: the same catalogue and needs always give the same selection.
Selection select(const Catalogue& catalogue, const Needs& needs, EvidenceKind kind);

/// Sentences on the tables from outside the record: which replaced others, which went unused, and
/// why; and how far each run that was trained just now is from the record's and the author's.
Labels describe_given_tables(const Catalogue& catalogue, const Entries& used,
                             const std::vector<Rejection>& rejected);

}  // namespace qkspec::bench
