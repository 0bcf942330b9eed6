// The picture that opens the README and the report: a panel for each headline claim, made of the
// points that the claim and the questions that bear on it have plotted.
#pragma once

#include "bench/harness/verdict.hpp"

namespace qkspec::bench {

/// Only the panels that have a point.
Charts opening_picture(const Verdicts& verdicts);

/// Whether it is one of the three questions that test a headline claim on real text, as judged on
/// our own runs.
bool on_our_text_runs(const Verdict& verdict);

}  // namespace qkspec::bench
