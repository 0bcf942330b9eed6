// Which checkpoints a command measures, and the provenance of its tables.
#pragma once

#include "qk/checkpoint/source.hpp"
#include "qk/spectra/factors.hpp"
#include "qk/table/table.hpp"

namespace qkspec::scan {

/// Each revision of each model, with only their configs read. Sibling folders that are all named
/// step<N> are revisions of the folder that holds them.
std::vector<checkpoint::Source> find_checkpoints(std::vector<std::string> models,
                                                 std::vector<std::string> revisions);

/// "5.2,4.11".
std::vector<spectra::HeadIndex> parse_heads(const std::string& list, const std::string& option);
std::string format_heads(const std::vector<spectra::HeadIndex>& heads);
void require_heads(const checkpoint::Source& source, const std::vector<spectra::HeadIndex>& heads);

/// The columns `layer` and `head`.
Row place(spectra::HeadIndex index);
/// Appends the rows of `part`, each after the text cells `labels`.
void append_labelled(Table& all, const Row& labels, const Table& part);

/// Warns if M describes this checkpoint's heads only approximately; provenance says so too.
void warn_of_approximation(const checkpoint::Source& source);

std::string command_line(const std::string& verb, const std::vector<std::string>& models,
                         const std::vector<std::string>& revisions, const std::string& flags);

/// `verb` and `flags` are the command's.
Row provenance(const std::string& verb, const std::vector<checkpoint::Source>& sources,
               const std::string& flags, double seconds);

}  // namespace qkspec::scan
