// What scan and ablate share: names of heads, labels of rows, and provenance.
#pragma once

#include "qk/checkpoint/source.hpp"
#include "qk/forward/ablation.hpp"
#include "qk/table/table.hpp"

namespace qkspec::scan {

/// A source for each of its stacks, or for the wanted one.
std::vector<checkpoint::Source> stacks_of(const checkpoint::Source& source,
                                          std::optional<checkpoint::Stack> wanted);

/// "5.2,4.11".
std::vector<spectra::HeadIndex> parse_heads(const std::string& list, const std::string& option);
std::string format_heads(const std::vector<spectra::HeadIndex>& heads, char between = ',');
/// "3.10+3.2,2.11".
std::vector<forward::HeadGroup> parse_groups(const std::string& list, const std::string& option);
std::string format_groups(const std::vector<forward::HeadGroup>& groups);
void require_heads(const checkpoint::Source& source, const std::vector<spectra::HeadIndex>& heads);

/// The columns `layer` and `head`.
Row place(spectra::HeadIndex index);
/// Appends the rows of `part`, each after the text cells `labels`.
void append_labelled(Table& all, const Row& labels, const Table& part);

/// Warns if M describes this checkpoint's heads only approximately; provenance says so too.
void warn_of_approximation(const checkpoint::Source& source);
/// Names all that the checkpoint holds and that was not used.
void warn_of_unread(const checkpoint::Model& model);

/// The models' files and `others`, which no output may replace.
std::vector<Path> input_files(const std::vector<checkpoint::Source>& sources,
                              const std::vector<std::optional<Path>>& others);

std::string command_line(const std::string& verb, const std::vector<std::string>& models,
                         const std::vector<std::string>& revisions, const std::string& flags);

/// `verb` and `flags` are the command's.
Row provenance(const std::string& verb, const std::vector<checkpoint::Source>& sources,
               const std::string& flags, double seconds);

}  // namespace qkspec::scan
