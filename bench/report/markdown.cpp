// Writes a document as GitHub's Markdown, without its charts.
#include <fmt/ranges.h>

#include "bench/report/document.hpp"
#include "bench/report/text.hpp"

namespace qkspec::bench {
namespace {

using Parts = std::vector<std::string>;

// Each block ends its last line, and an empty line goes between blocks.
std::string join_blocks(Parts blocks) {
  std::erase(blocks, "");
  return fmt::format("{}", fmt::join(blocks, "\n"));
}

struct Markdown {
  std::string operator()(const Heading& heading) const {
    return fmt::format("{} {}{}\n", std::string(heading.level, '#'), escape_markdown(heading.text),
                       heading.tag.word.empty() ? "" : " (" + heading.tag.word + ')');
  }
  std::string operator()(const Paragraph& paragraph) const {
    const char* bold = paragraph.role == Paragraph::Role::Answer ? "**" : "";
    return paragraph.text.empty() ? "" : bold + escape_markdown(paragraph.text) + bold + '\n';
  }
  std::string operator()(const List& list) const {
    std::string out;
    for (const std::string& item : list.items) out += "- " + escape_markdown(item) + '\n';
    return out;
  }
  std::string operator()(const Verbatim& block) const {
    return "<pre>\n" + escape_lines(block.lines) + "</pre>\n";
  }
  std::string operator()(const TextTable& table) const {
    std::string out;
    for (const TableRow& row : table.rows) {
      Parts cells;
      for (const TableCell& cell : row) {
        const std::string lead = cell.lead.empty() ? "" : "**" + escape_markdown(cell.lead) + "**";
        cells.push_back(lead + escape_markdown(cell.plain().substr(cell.lead.size())));
      }
      out += fmt::format("| {} |\n", fmt::join(cells, " | "));
      if (&row == table.rows.data())
        out += fmt::format("|{}|\n", fmt::join(Parts(row.size(), "---"), "|"));
    }
    return out;
  }
  std::string operator()(const Figures& /*figures*/) const { return ""; }
  std::string operator()(const Fold& fold) const {
    return fmt::format("<details><summary>{}</summary>\n\n{}\n</details>\n",
                       escape_markdown(fold.summary), to_markdown(fold.body));
  }
  std::string operator()(const Columns& columns) const {
    Parts parts;
    for (const Document& part : columns.parts) parts.push_back(to_markdown(part));
    return join_blocks(parts);
  }
};

}  // namespace

std::string to_markdown(const Document& document) {
  Parts blocks;
  for (const Block& block : document) blocks.push_back(std::visit(Markdown(), block));
  return join_blocks(blocks);
}

}  // namespace qkspec::bench
