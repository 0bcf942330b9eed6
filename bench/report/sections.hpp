// The sections of a report of the user's own tables.
#pragma once

#include "bench/evidence/table_files.hpp"
#include "bench/report/document.hpp"

namespace qkspec::bench {

/// One checkpoint's scan.
struct ShownScan {
  std::string name;  // told apart from any other in the report
  std::string revision;
  ScannedModel model;
  Table kernels{};
};

/// Its name, and its revision unless that is the usual one.
std::string checkpoint_name(const ShownScan& scan);
/// Its induction loss, and its top induction heads and next-token heads.
Document notable_heads(const ScannedModel& model);
/// Those, its maps, and its top previous-token and induction heads' spectra and kernels.
Document scan_section(const ShownScan& scan);
/// Each scan's fingerprint, and charts of where they stand among the models that come with qkspec.
Document fingerprint_section(const std::vector<ShownScan>& scans);

/// Whether they have the same layers, heads, widths and mask.
bool same_shape(const ScannedModel& a, const ScannedModel& b);
/// A map of the change in each measure, and the heads that moved most.
Document changes_section(const ShownScan& before, const ShownScan& after);

/// The training runs among the parts, on the paper's task and on text; empty if there is none.
Document training_section(const std::vector<KeyedTable>& parts);

}  // namespace qkspec::bench
