// Writes a document as HTML: one file, with no script and nothing fetched.
#include <algorithm>
#include <cctype>
#include <sstream>

#include "bench/report/document.hpp"
#include "bench/report/figures.hpp"
#include "bench/report/svg.hpp"
#include "bench/report/text.hpp"
#include "qk/support/error.hpp"

namespace qkspec::bench {
namespace {

// Each line that is not part of an @-rule is one rule, with one selector.
constexpr const char* kRules = R"(
{--ink:#1a1a1a;--paper:#fff;--faint:#555;--rule:#ddd;--link:#005a8e;--plain:#eee;--holds:#d4e9f7;--against:#fbd9c0}
{font:16px/1.5 system-ui,sans-serif;color:var(--ink);background:var(--paper);max-width:58rem;padding:1rem;overflow-wrap:break-word}
 h1{font-size:1.6rem;line-height:1.25;margin:.2rem 0 .6rem}
 h2{font-size:1.3rem;margin:2.2rem 0 .3rem;padding-top:1rem;border-top:1px solid var(--rule)}
>h2:first-child{margin-top:0;padding-top:0;border:0}
 h3{font-size:1.08rem;margin:1.6rem 0 .2rem}
 h4{font-size:.95rem;margin:.8rem 0 .2rem}
 p{margin:.4rem 0}
 :is(a,summary){color:var(--link)}
 :is(small,figcaption,.missing){color:var(--faint)}
 .answer{font-size:1.1rem;font-weight:600}
 .missing{border-left:3px solid #999;padding-left:.6rem}
 .pair{display:grid;grid-template-columns:repeat(auto-fit,minmax(min(100%,24rem),1fr));gap:0 1.5rem}
 .pair>*{min-width:0}
 figure{margin:.7rem 0;max-width:440px}
 svg{display:block;width:100%;height:auto}
 figcaption{font-size:.85rem}
 figcaption a{white-space:nowrap}
 :is(.scroll,pre){overflow-x:auto}
 pre{font-size:.85rem;color:inherit;background:none}
 table{border-collapse:collapse;font-size:.875rem;margin:.4rem 0;color:inherit}
 :is(th,td){text-align:left;vertical-align:top;padding:.25rem .7rem .25rem 0;border-bottom:1px solid var(--rule);background:var(--paper)}
 summary{cursor:pointer;margin:.2rem 0}
 .tag{padding:.05rem .4rem;border-radius:.3rem;font-weight:600;white-space:nowrap;background:var(--plain)}
 .for{background:var(--holds)}
 .against{background:var(--against)}
 .overview{width:100%;margin:1rem 0;font-size:.95rem}
@media(max-width:44rem){
 pre{font-size:.65rem}
 :is(.overview,.overview tbody,.overview tr,.overview td){display:block}
 .overview tr{padding:.5rem 0;border-bottom:1px solid var(--rule)}
 .overview :is(tr:first-child,td:empty){display:none}
 .overview td{border:0;padding:.1rem 0}
 .overview td:first-child{font-weight:600}
 .overview td+td::before{content:attr(data-heading) ": ";color:var(--faint)}
}
)";

// What a whole page adds to those rules: its margins, and dark colours for a reader who prefers
// them.
std::string page_style() {
  return "body{margin:0}.qkspec{margin:auto}@media screen and (prefers-color-scheme:dark){"
         "html{color-scheme:dark;background:#14171c}"
         ".qkspec{--ink:#e6e6e6;--paper:#14171c;--faint:#aaa;--rule:#383d45;--link:#7cc0f5;"
         "--plain:#30353d;--holds:#17405c;--against:#6b3410}" +
         dark_chart_rules(".qkspec") + '}';
}

std::string element(const std::string& name, const std::string& markup,
                    const std::string& attributes = "") {
  return fmt::format("<{0}{1}{2}>{3}</{0}>", name, attributes.empty() ? "" : " ", attributes,
                     markup);
}

std::string attribute(const char* name, const std::string& value) {
  return value.empty() ? "" : fmt::format(R"({}="{}")", name, escape_xml(value));
}

std::string tag_markup(const Tag& tag) {
  constexpr std::array kClasses{"tag", "tag for", "tag against"};
  if (tag.word.empty()) return "";
  return element("span", escape_xml(tag.word),
                 attribute("class", kClasses.at(static_cast<std::size_t>(tag.tone))));
}

std::string cell_markup(const TableCell& cell) {
  if (!cell.tag.word.empty()) return tag_markup(cell.tag);
  const std::string markup = (cell.lead.empty() ? "" : element("strong", escape_xml(cell.lead))) +
                             escape_xml(cell.plain().substr(cell.lead.size()));
  return cell.anchor.empty() ? markup : element("a", markup, attribute("href", '#' + cell.anchor));
}

std::string caption_with_link(const Chart& chart, const std::string& svg) {
  std::string address;
  for (const unsigned char c : svg) {
    const bool plain = c >= ' ' && c < 127 &&
                       std::string_view("\"#%&<>").find(static_cast<char>(c)) == std::string::npos;
    address += plain ? std::string(1, static_cast<char>(c)) : fmt::format("%{:02X}", c);
  }
  std::string name = chart.title;
  std::ranges::replace_if(
      name, [](unsigned char c) { return std::isalnum(c) == 0; }, '-');
  const std::string link =
      element("a", "Save as SVG",
              fmt::format(R"(download="{}.svg" href="data:image/svg+xml,{}")", name, address));
  return element("figcaption", fmt::format("{} {}", escape_xml(chart.caption), link));
}

std::string markup_of(const Document& document);

struct Markup {
  std::string operator()(const Heading& heading) const {
    const std::string tag = tag_markup(heading.tag);
    return element(fmt::format("h{}", heading.level),
                   escape_xml(heading.text) + (tag.empty() ? "" : ' ' + tag),
                   attribute("id", heading.anchor));
  }
  std::string operator()(const Paragraph& paragraph) const {
    constexpr std::array kClasses{"", "answer", "missing"};
    if (paragraph.text.empty()) return "";
    return element("p", escape_xml(paragraph.text),
                   attribute("class", kClasses.at(static_cast<std::size_t>(paragraph.role))));
  }
  std::string operator()(const List& list) const {
    std::string items;
    for (const std::string& item : list.items) items += element("li", escape_xml(item));
    return items.empty() ? "" : element("ul", items);
  }
  std::string operator()(const Verbatim& block) const {
    return element("pre", escape_lines(block.lines));
  }
  // On a phone each row of sentences becomes a card, whose cells show their headings.
  std::string operator()(const TextTable& table) const {
    std::string rows;
    for (const TableRow& row : table.rows) {
      std::string cells;
      for (std::size_t i = 0; i < row.size(); ++i)
        cells +=
            element(&row == table.rows.data() ? "th" : "td", cell_markup(row[i]),
                    table.sentences ? attribute("data-heading", table.rows[0][i].plain()) : "");
      rows += element("tr", cells) + '\n';
    }
    if (rows.empty()) return "";
    return table.sentences ? element("table", rows, R"(class="overview")")
                           : element("div", element("table", rows), R"(class="scroll")");
  }
  std::string operator()(const Figures& figures) const {
    std::string all;
    for (const Chart& chart : figures.charts) {
      const std::string svg = to_svg(chart);
      all += element("figure", svg + (figures.captioned ? caption_with_link(chart, svg) : ""));
    }
    return all.empty() ? "" : element("div", all, R"(class="pair")");
  }
  std::string operator()(const Fold& fold) const {
    return element("details", element("summary", escape_xml(fold.summary)) + markup_of(fold.body));
  }
  std::string operator()(const Columns& columns) const {
    std::string all;
    for (const Document& part : columns.parts) all += element("div", markup_of(part));
    return element("div", all, R"(class="pair")") + '\n';
  }
};

std::string markup_of(const Document& document) {
  std::string markup;
  for (const Block& block : document) markup += std::visit(Markup(), block);
  return markup;
}

}  // namespace

std::string scoped_style() {
  std::string css;
  std::istringstream rules(kRules);
  for (std::string line; std::getline(rules, line);)
    css += (line.empty() || line[0] == '@' || line[0] == '}' ? "" : ".qkspec") + line + '\n';
  return css;
}

// A notebook's MathJax would read a name with two dollar signs as a formula.
Html to_html(const std::string& title, const Document& document) {
  const std::string body = markup_of(document);
  return {fmt::format("<!doctype html>\n<html lang=\"en\">\n<meta charset=\"utf-8\">\n"
                      "<meta name=\"viewport\" content=\"width=device-width,initial-scale=1\">\n"
                      "<link rel=\"icon\" href=\"data:,\">\n{}\n<style>{}{}</style>\n"
                      "<main class=\"qkspec\">{}\n{}</main>\n</html>\n",
                      element("title", escape_xml(title)), scoped_style(), page_style(),
                      element("h1", escape_xml(title)), body),
          element("div", body + element("style", scoped_style()),
                  R"(class="qkspec tex2jax_ignore mathjax_ignore")"),
          figures_of(document)};
}

}  // namespace qkspec::bench
