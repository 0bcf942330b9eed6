// Writes a document as plain text, without its charts.
#include <algorithm>
#include <utility>

#include "bench/report/document.hpp"
#include "bench/report/text.hpp"
#include "qk/support/error.hpp"

namespace qkspec::bench {
namespace {

constexpr std::size_t kLineWidth = 100;

// `text` after `start`, with its later lines indented as far.
std::string wrap(std::string start, const std::string& text) {
  if (text.empty()) return "";
  std::string out;
  const std::size_t indent = letters(start);
  for (const std::string& line : break_lines(text, kLineWidth - indent, true))
    out += std::exchange(start, std::string(indent, ' ')) + line + '\n';
  return out;
}

// Each row as a block: its first cell, and then a line for each other heading.
std::string as_blocks(const TextTable& table) {
  std::string out;
  for (std::size_t row = 1; row < table.rows.size(); ++row) {
    out += wrap("", table.rows[row][0].plain());
    for (std::size_t i = 1; i < table.rows[row].size(); ++i)
      out += wrap(fmt::format("   {:<24}", table.rows[0][i].plain()), table.rows[row][i].plain());
  }
  return out;
}

// Each column is padded to its widest cell.
std::string as_columns(const TextTable& table) {
  std::vector<std::size_t> widths;
  for (const TableRow& row : table.rows) {
    widths.resize(std::max(widths.size(), row.size()));
    for (std::size_t i = 0; i < row.size(); ++i)
      widths[i] = std::max(widths[i], letters(row[i].plain()));
  }
  std::string out;
  for (const TableRow& row : table.rows) {
    for (std::size_t i = 0; i < row.size(); ++i) {
      const std::string text = printable(row[i].plain());
      out += text + (i + 1 < row.size() ? std::string(widths[i] + 2 - letters(text), ' ') : "\n");
    }
  }
  return out;
}

struct Terminal {
  std::string operator()(const Heading& heading) const { return wrap("", heading.text + ':'); }
  std::string operator()(const Paragraph& paragraph) const { return wrap("", paragraph.text); }
  std::string operator()(const List& list) const {
    std::string out;
    for (const std::string& item : list.items) out += wrap("- ", item);
    return out;
  }
  std::string operator()(const Verbatim& block) const { return block.lines; }
  std::string operator()(const TextTable& table) const {
    return table.sentences ? as_blocks(table) : as_columns(table);
  }
  std::string operator()(const Figures& /*figures*/) const { return ""; }
  std::string operator()(const Fold& fold) const {
    return wrap("", fold.summary) + to_terminal(fold.body);
  }
  std::string operator()(const Columns& columns) const {
    Document all;
    for (const Document& part : columns.parts) all += part;
    return to_terminal(all);
  }
};

}  // namespace

// An empty line goes between blocks, but not after a heading.
std::string to_terminal(const Document& document) {
  std::string out;
  bool apart = false;
  for (const Block& block : document) {
    const std::string text = std::visit(Terminal(), block);
    if (text.empty()) continue;
    out += (apart ? "\n" : "") + text;
    apart = !std::holds_alternative<Heading>(block);
  }
  return out;
}

}  // namespace qkspec::bench
