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

/// What scan or ablate printed, without the first line, which names the checkpoint.
Document summary_block(const std::string& summary);
/// Its summary, its maps, and its top heads' spectra and kernels.
Document scan_section(const ShownScan& scan);
/// Where the scans stand among the models that come with qkspec.
Document standing_section(const std::vector<ShownScan>& scans);

/// Whether they have the same layers and heads.
bool same_shape(const ShownScan& a, const ShownScan& b);
/// A map of the change in each measure, and the heads that moved most.
Document changes_section(const ShownScan& before, const ShownScan& after);

/// The training runs among the parts, on the paper's task and on text; empty if there is none.
Document training_section(const std::vector<KeyedTable>& parts);

}  // namespace qkspec::bench
