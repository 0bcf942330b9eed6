// The sentences and tables that sum up verdicts, for every kind of output. Each claim writes its
// own few words, and nothing here joins them into longer sentences.
#pragma once

#include "bench/harness/verdict.hpp"
#include "bench/report/document.hpp"

namespace qkspec::bench {

/// Each claim's verdicts.
std::vector<Verdicts> by_claim(const Verdicts& verdicts);
/// Null if there is none.
const Verdict* on_evidence(const Verdicts& one, EvidenceKind kind);
/// Such as "the author's tables".
std::string evidence_name(EvidenceKind kind);
/// What was found, as a clause.
std::string finding_of(const Verdict& verdict);
/// A check's observed value, with its interval, and a mark if it was not compared.
std::string observed_text(const Check& check);
Tag tag_of(Decision decision);
Tag tag_of(Bearing bearing);

/// How many headline claims hold on the paper's data, and how they fared in our own experiments.
std::string overall_answer(const Verdicts& verdicts);
/// A row for each headline claim: what the paper says, and what its data and ours give.
TextTable opening_rows(const Verdicts& verdicts);
/// Each of those rows as a few short sentences.
Labels opening_sentences(const Verdicts& verdicts);
/// Our findings that have survived other choices.
Labels highlights(const Verdicts& verdicts);
/// How the other claims and our questions fared, and how many lesser figures are slips.
std::string counts(const Verdicts& verdicts);

/// A row for each of the paper's other claims.
TextTable lesser_rows(const Verdicts& verdicts);
/// A row for each verdict on a question, with those that limit the paper first.
TextTable question_rows(const Verdicts& verdicts);
/// Each claim's outcomes as programs spell them and how much of it we measured, and then the
/// outcomes counted for each kind of evidence, and what they mean.
Document outcomes(const Verdicts& verdicts);
/// The printed figures that the author's own tables do not give.
TextTable slip_rows(const Verdicts& verdicts);

/// A sentence for each verdict that is `wanted`. A reason is given once for all who share it.
Labels reasons(const Verdicts& verdicts, bool (*wanted)(const Verdict&));
/// Whether a verdict is a surprise, or shows the want of the author's tables or of the record's.
bool is_alarming(const Verdict& verdict);

}  // namespace qkspec::bench
