#include "bench/report/figures.hpp"

#include <algorithm>
#include <cctype>
#include <cmath>
#include <map>

#include <set>
#include "bench/report/svg.hpp"
#include "qk/support/lower_case.hpp"
#include "qk/table/csv.hpp"

namespace qkspec::bench {
namespace {

// "The loss, a line a run" gives "loss-a-line-a-run".
std::string slug(const std::string& words) {
  constexpr std::size_t kLongest = 64;
  std::string name;
  for (const char c : lower_case(words)) {
    if (std::isalnum(static_cast<unsigned char>(c)) != 0) {
      name += c;
    } else if (c != '\'' && !name.empty() && name.back() != '-') {
      name += '-';
    }
  }
  if (name.starts_with("the-")) name.erase(0, 4);
  if (name.ends_with('-')) name.pop_back();
  // The end stays, since a seed or a step stands there.
  if (name.size() > kLongest) name.replace(kLongest / 2, name.size() - kLongest, "-");
  return name;
}

struct PlacedChart {
  const Chart* chart;
  std::string title;
  std::string place;    // the headings above it, each with a hyphen after it
  std::string section;  // the highest of them
};

// `headings` are those in force, by level. A fold counts as a heading below them all.
void collect_charts(const Document& document, std::map<int, std::string> headings,
                    std::vector<PlacedChart>& found) {
  constexpr int kFoldLevel = 9;
  for (const Block& block : document) {
    if (const auto* heading = std::get_if<Heading>(&block)) {
      headings.erase(headings.lower_bound(heading->level), headings.end());
      // What has an anchor, as a claim has, is known by that alone.
      if (!heading->anchor.empty()) headings.clear();
      headings[heading->level] = slug(heading->anchor.empty() ? heading->text : heading->anchor);
    } else if (const auto* fold = std::get_if<Fold>(&block)) {
      std::map<int, std::string> inner = headings;
      inner[kFoldLevel] = slug(fold->summary);
      collect_charts(fold->body, inner, found);
    } else if (const auto* columns = std::get_if<Columns>(&block)) {
      for (const Document& part : columns->parts) collect_charts(part, headings, found);
    } else if (const auto* figures = std::get_if<Figures>(&block)) {
      std::string place;
      for (const auto& [level, name] : headings) place += name.empty() ? "" : name + '-';
      for (const Chart& chart : figures->charts)
        found.push_back({&chart, slug(chart.file.empty() ? chart.title : chart.file), place,
                         headings.empty() ? "" : headings.begin()->second});
    }
  }
}

void require_figure(const Path& path, std::string_view start) {
  if (std::filesystem::is_regular_file(path) && !MappedFile(path).bytes().starts_with(start))
    fail("{}: would be replaced by a figure; move it, or choose another folder", path.string());
}

}  // namespace

std::vector<Figure> figures_of(const Document& document) {
  constexpr std::size_t kLongestName = 200;
  std::vector<PlacedChart> found;
  collect_charts(document, {}, found);
  std::map<std::string, int> titles;
  for (const PlacedChart& one : found) ++titles[one.title];
  // Sections that have a chart in common, as those of two models do, are named in all of their
  // figures.
  std::set<std::string> shared;
  for (const PlacedChart& one : found) {
    if (std::ranges::any_of(found, [&](const PlacedChart& other) {
          return other.title == one.title && other.section != one.section;
        }))
      shared.insert(one.section);
  }
  std::vector<Figure> figures;
  std::map<std::string, int> uses;
  for (const auto& [chart, title, place, section] : found) {
    const std::string wanted =
        ((titles[title] > 1 || shared.contains(section) ? place : "") + title)
            .substr(0, kLongestName);
    std::string name = wanted;
    for (int copy = 2; ++uses[name] > 1; ++copy) name = fmt::format("{}-{}", wanted, copy);
    figures.push_back({name, *chart});
  }
  return figures;
}

Table points_of(const Chart& chart) {
  const auto at = [](const std::vector<double>& values, std::size_t i) {
    return i < values.size() ? values[i] : kMissing;
  };
  const std::vector<std::string>& rows = chart.y.categories;
  Table points;
  for (const char* name : {"trace", "series", "mark", "x", "y", "value", "row"})
    points.set(name, std::vector<double>());
  double number = 0;
  for (const Trace& trace : chart.traces) {
    ++number;
    for (std::size_t i = 0; i < std::max(trace.x.size(), trace.y.size()); ++i) {
      const double row = std::round(at(trace.y, i));
      const bool named = row >= 0 && row < static_cast<double>(rows.size());
      points.append({{"trace", number},
                     {"series", trace.name},
                     {"mark", kMarks.of(trace.mark)},
                     {"x", at(trace.x, i)},
                     {"y", at(trace.y, i)},
                     {"value", at(trace.values, i)},
                     {"row", named ? rows[static_cast<std::size_t>(row)] : ""}});
    }
  }
  return points;
}

Paths figure_paths(const Path& folder, const std::string& name) {
  Paths paths{folder / (name + ".svg"), folder / (name + ".csv")};
  const std::string blank = to_svg(Chart{});
  require_figure(paths[0], blank.substr(0, blank.find(' ', blank.find("0 0 ") + 4)));
  require_figure(paths[1], to_csv(points_of({})));
  return paths;
}

void write_figures(const Path& folder, const std::vector<Figure>& figures) {
  for (const Figure& figure : figures) require_writable(figure_paths(folder, figure.name), {});
  for (const auto& [name, chart] : figures) {
    const Paths paths = figure_paths(folder, name);
    write_files({{paths[0], to_svg(chart)}, {paths[1], to_csv(points_of(chart))}});
  }
}

}  // namespace qkspec::bench
