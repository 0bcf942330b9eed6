// Verdicts and tables become a document, which three renderers write: for a terminal, as Markdown
// and as HTML. A document holds plain text, and only the renderers know any markup.
#pragma once

#include <variant>

#include "bench/harness/chart.hpp"

namespace qkspec::bench {

struct Block;
using Document = std::vector<Block>;

/// A word that is set off, and on a screen coloured by what it says.
struct Tag {
  enum class Tone { Neutral, For, Against };

  std::string word{};
  Tone tone = Tone::Neutral;
};

struct Heading {
  int level;
  std::string text;
  std::string anchor{};  // for links to it
  Tag tag{};
};

struct Paragraph {
  enum class Role {
    Plain,
    Answer,   // the main finding of the page
    Missing,  // what is not there, and how to get it
  };
  std::string text;
  Role role = Role::Plain;
};
inline Paragraph missing(std::string text) { return {std::move(text), Paragraph::Role::Missing}; }

struct List {
  std::vector<std::string> items;
};

/// Lines that are shown as they are, in a font of one width.
struct Verbatim {
  std::string lines;
};

struct TableCell {
  std::string text{};
  std::string lead{};    // a word or two before the text, in bold
  std::string anchor{};  // of the heading that it links to
  Tag tag{};             // in place of any text

  /// Such as "Yes: p = 0.029".
  [[nodiscard]] std::string plain() const {
    return tag.word + lead + (lead.empty() || text.empty() ? "" : ": ") + text;
  }
};
using TableRow = std::vector<TableCell>;

struct TextTable {
  std::vector<TableRow> rows{};  // the headings come first
  /// Its cells are sentences, so a narrow page shows each row as a block.
  bool sentences = false;

  /// Adds a row of plain cells.
  void add(const std::vector<std::string>& texts) {
    TableRow& row = rows.emplace_back();
    for (const std::string& text : texts) row.push_back({text});
  }
};

/// Only HTML draws them.
struct Figures {
  Charts charts;
  bool captioned = true;  // and with a link that saves each
};

/// A part that stays hidden under a sentence until the reader opens it.
struct Fold {
  std::string summary;
  Document body;
};

/// Parts that stand side by side where there is room.
struct Columns {
  std::vector<Document> parts;
};

struct Block : std::variant<Heading, Paragraph, List, Verbatim, TextTable, Figures, Fold, Columns> {
  using variant::variant;
};

inline Document& operator+=(Document& document, const Document& more) {
  document.insert(document.end(), more.begin(), more.end());
  return document;
}

/// In lines of at most 100 columns, but for paths and for tables of figures.
std::string to_terminal(const Document& document);
std::string to_markdown(const Document& document);

/// A chart, under a name that suits a file and that no other in its document has.
struct Figure {
  std::string name;
  Chart chart;
};

/// HTML with inline SVG. It has no script, and fetches nothing.
struct Html {
  std::string page;      // a whole document, to save as a file
  std::string fragment;  // one element, whose styles touch nothing outside it: for a notebook
  std::vector<Figure> figures{};
};
Html to_html(const std::string& title, const Document& document);
/// The rules of its style sheet, which touch only what is inside an element of the class "qkspec".
std::string scoped_style();

}  // namespace qkspec::bench
