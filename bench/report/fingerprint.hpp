// Does a model have the fingerprint? check, scan and a scan's report all give this one answer.
#pragma once

#include "bench/evidence/measurements.hpp"
#include "bench/report/document.hpp"
#include "qk/schema/fingerprint.hpp"

namespace qkspec::bench {

/// The scans that come with qkspec, of every kind of stack. Empty if there is no record.
Models measured_models();
/// Such as "0.05–0.19 with RoPE and 0.89–0.98 without". Empty unless there are models of both
/// kinds.
std::string score_ranges(const Models& models, const std::string& measure);

/// The answer in words, for a stack whose attention was measured. It is placed among `measured`.
Document fingerprint_answer(const std::string& name, const ScannedModel& model,
                            const Models& measured);
/// The answer as one line of JSON.
std::string fingerprint_json(const ScannedModel& model);

}  // namespace qkspec::bench
