#include "bench/report/html.hpp"

#include <algorithm>
#include <cctype>

#include "bench/report/svg.hpp"

namespace qkspec::bench {
namespace {

constexpr const char* kStyle = R"(
body{font:16px/1.5 system-ui,sans-serif;color:#1a1a1a;background:#fff;max-width:62rem;margin:0 auto;padding:1rem}
h1,h2,h3,p,li,summary{overflow-wrap:anywhere}
h2{margin:2.5rem 0 .3rem;padding-top:1rem;border-top:1px solid #ccc}
h3{font-size:1rem;margin:.8rem 0 .2rem}
p{margin:.4rem 0}
a{color:#005a8e}
small,.missing{color:#555}
.missing{border-left:3px solid #999;padding-left:.6rem}
.pair{display:grid;grid-template-columns:repeat(auto-fit,minmax(min(100%,24rem),1fr));gap:0 2rem}
.pair>*{min-width:0}
svg{display:block;max-width:100%;height:auto;margin:.8rem 0}
.scroll,pre{overflow-x:auto}
pre{font-size:.85rem}
table{border-collapse:collapse;font-size:.875rem;margin:.4rem 0}
th,td{text-align:left;vertical-align:top;padding:.2rem .6rem .2rem 0;border-bottom:1px solid #e4e4e4}
td a,.outcome{white-space:nowrap}
.outcome{padding:.05rem .4rem;border-radius:.3rem;font-weight:600;background:#eee}
.reproduced,.consistent,.supported{background:#d4e9f7}
.numbers-differ,.inconclusive{background:#fbeec1}
.contradicted,.unsupported{background:#a63f00;color:#fff}
.not-run{font-weight:400}
summary{cursor:pointer;color:#005a8e}
figure{margin:1rem 0;max-width:440px}
figure svg{margin:0}
figcaption{font-size:.85rem;color:#444}
figcaption a{white-space:nowrap}
ol{padding-left:1.3rem}
ol li{margin:.6rem 0}
.overview{width:100%;margin:1.2rem 0}
.overview small{display:block;font-weight:400}
.choices{font-size:.85rem;line-height:1.9}
.choices span{padding:.05rem .35rem;border-radius:.3rem;white-space:nowrap;background:#d4e9f7}
.choices .undecided{background:#fbeec1}
.choices .fails{background:#a63f00;color:#fff}
@media(max-width:44rem){
.overview,.overview tbody,.overview tr{display:block}
.overview tr{padding:.4rem 0;border-bottom:1px solid #ccc}
.overview th+th,.overview th small,.overview td.none{display:none}
.overview th{border:0;font-size:1rem}
.overview td{display:flex;border:0;padding:.1rem 0}
.overview td:first-child a{font-weight:600}
.overview td small{display:inline;margin-left:.4rem}
.overview td+td::before{content:attr(data-heading);flex:0 0 7rem;color:#555}
}
)";

}  // namespace

std::string wrapped(const std::string& tag, const std::string& markup,
                    const std::string& attributes) {
  return fmt::format("<{0}{1}{2}>{3}</{0}>", tag, attributes.empty() ? "" : " ", attributes,
                     markup);
}

std::string element(const std::string& tag, const std::string& text) {
  if (std::ranges::count(kOutcomes.spellings, text) == 0) return wrapped(tag, escape_xml(text));
  return wrapped(tag, wrapped("span", text, "class=\"outcome " + text + '"'));
}

std::string missing(const std::string& text) {
  return wrapped("p", escape_xml(text), R"(class="missing")");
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
  for (const std::vector<Entry>& row : section.rows) {
    const bool headings = &row == section.rows.data();
    std::string cells;
    for (std::size_t i = 0; i < row.size(); ++i) {
      const std::string main =
          headings || i > 0
              ? element("span", row[i].main)
              : wrapped("a", escape_xml(row[i].main), "href=\"#" + escape_xml(row[i].main) + '"');
      cells += wrapped(
          headings ? "th" : "td",
          wrapped("div", main + (row[i].detail.empty() ? "" : element("small", row[i].detail))),
          "data-heading=\"" + escape_xml(section.rows[0][i].main) + '"' +
              (row[i].main == "-" ? R"( class="none")" : ""));
    }
    out += wrapped("tr", cells) + '\n';
  }
  return wrapped("table", out, R"(class="overview")");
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
  return out;
}

std::string html_page(const std::string& title, const std::string& body) {
  return fmt::format(
      "<!doctype html>\n<html lang=\"en\">\n<meta charset=\"utf-8\">\n"
      "<meta name=\"viewport\" content=\"width=device-width,initial-scale=1\">\n<link rel=\"icon\" "
      "href=\"data:,\">\n{}\n<style>{}</style>\n{}\n{}\n</html>\n",
      element("title", title), kStyle, element("h1", title), body);
}

}  // namespace qkspec::bench
