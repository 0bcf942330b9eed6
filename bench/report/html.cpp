#include "bench/report/html.hpp"

#include <algorithm>
#include <cctype>

#include "bench/report/style.hpp"
#include "bench/report/svg.hpp"

namespace qkspec::bench {

std::string wrapped(const std::string& tag, const std::string& markup,
                    const std::string& attributes) {
  return fmt::format("<{0}{1}{2}>{3}</{0}>", tag, attributes.empty() ? "" : " ", attributes,
                     markup);
}

std::string element(const std::string& tag, const std::string& text) {
  if (std::ranges::count(kOutcomes.spellings, text) +
          std::ranges::count(kBearings.spellings, text) ==
      0)
    return wrapped(tag, escape_xml(text));
  return wrapped(tag, wrapped("span", text, "class=\"tag " + text + '"'));
}

std::string missing(const std::string& text) {
  return wrapped("p", escape_xml(text), R"(class="missing")");
}

std::string folded(const std::string& sentence, const std::string& markup) {
  return wrapped("details", element("summary", sentence) + markup);
}

std::string html_table(const std::vector<Cells>& rows) {
  std::string out;
  for (const Cells& row : rows) {
    std::string cells;
    for (const std::string& cell : row) cells += element(&row == rows.data() ? "th" : "td", cell);
    out += wrapped("tr", cells) + '\n';
  }
  return wrapped("div", wrapped("table", out), R"(class="scroll")");
}

// On a phone each row becomes a card, whose cells show their headings.
std::string html_section(const Section& section) {
  std::string out;
  for (const std::vector<TableCell>& row : section) {
    std::string cells;
    for (std::size_t i = 0; i < row.size(); ++i) {
      const TableCell& entry = row[i];
      std::string markup = (entry.main.empty() ? "" : element("strong", entry.main)) +
                           escape_xml(entry.text().substr(entry.main.size()));
      if (!entry.claim.empty())
        markup = wrapped("a", markup, "href=\"#" + escape_xml(entry.claim) + '"');
      cells += wrapped(&row == section.data() ? "th" : "td", markup,
                       "data-heading=\"" + escape_xml(section[0][i].main) + '"');
    }
    out += wrapped("tr", cells) + '\n';
  }
  return section.empty() ? "" : wrapped("table", out, R"(class="overview")");
}

std::string html_charts(const Charts& charts) {
  std::string out;
  for (const Chart& chart : charts) {
    const std::string svg = to_svg(chart);
    std::string address;
    for (const unsigned char c : svg) {
      const bool plain =
          c >= ' ' && c < 127 &&
          std::string_view("\"#%&<>").find(static_cast<char>(c)) == std::string::npos;
      address += plain ? std::string(1, static_cast<char>(c)) : fmt::format("%{:02X}", c);
    }
    std::string name = chart.title;
    std::ranges::replace_if(
        name, [](unsigned char c) { return std::isalnum(c) == 0; }, '-');
    const std::string link =
        wrapped("a", "Save as SVG",
                fmt::format(R"(download="{}.svg" href="data:image/svg+xml,{}")", name, address));
    const std::string caption = fmt::format("{} {}", escape_xml(chart.caption), link);
    out += wrapped("figure", svg + wrapped("figcaption", caption));
  }
  return charts.empty() ? "" : wrapped("div", out, R"(class="pair")");
}

// A notebook's MathJax would read a name with two dollar signs as a formula.
Html html_page(const std::string& title, const std::string& body) {
  return {fmt::format("<!doctype html>\n<html lang=\"en\">\n<meta charset=\"utf-8\">\n"
                      "<meta name=\"viewport\" content=\"width=device-width,initial-scale=1\">\n"
                      "<link rel=\"icon\" href=\"data:,\">\n{}\n<style>{}{}</style>\n"
                      "<main class=\"qkspec\">{}\n{}</main>\n</html>\n",
                      element("title", title), scoped_style(), page_style(), element("h1", title),
                      body),
          wrapped("div", body + wrapped("style", scoped_style()),
                  R"(class="qkspec tex2jax_ignore mathjax_ignore")")};
}

}  // namespace qkspec::bench
