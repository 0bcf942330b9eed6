#include "bench/report/json.hpp"

#include <algorithm>
#include <cmath>

#include "bench/report/json_fields.hpp"
#include "qk/support/json_text.hpp"

namespace qkspec::bench {
namespace {

std::string dump(const Json& json, int indent) {
  return json.dump(indent, ' ', false, Json::error_handler_t::replace) + '\n';
}

std::string key_of(const Verdict& verdict) {
  return verdict.claim + '/' + kEvidenceKinds.of(verdict.evidence);
}

}  // namespace

constexpr const auto& names_of(EvidenceKind /*value*/) { return kEvidenceKinds; }
constexpr const auto& names_of(Outcome /*value*/) { return kOutcomes; }
constexpr const auto& names_of(CheckKind /*value*/) { return kCheckKinds; }
constexpr const auto& names_of(Bearing /*value*/) { return kBearings; }
constexpr const auto& names_of(Glyph /*value*/) { return kGlyphs; }
constexpr const auto& names_of(Mark /*value*/) { return kMarks; }

void declare(JsonFields& fields, Choice& choice) {
  fields.required("choice", choice.label);
  fields.required("holds", choice.holds);
  fields.required("value", choice.value);
}

void declare(JsonFields& fields, Sensitivity& s) {
  fields.required("varied", s.varied);
  fields.required("criterion", s.criterion);
  fields.derived("share",
                 static_cast<double>(s.count(true)) / static_cast<double>(s.choices.size()));
  fields.derived("first_failure",
                 s.first_failure() != nullptr ? Json(s.first_failure()->label) : Json());
  fields.required("value_name", s.value_name);
  fields.required("choices", s.choices);
}

void declare(JsonFields& fields, Check& check) {
  fields.required("name", check.name);
  fields.required("kind", check.kind);
  fields.required("printed", check.printed);
  fields.required("observed", check.observed);
  fields.required("passed", check.passed);
  fields.required("printed_text", check.printed_text);
  fields.required("observed_text", check.observed_text);
  const bool interval = !std::isnan(check.low + check.high);
  fields.optional("low", check.low, interval);
  fields.optional("high", check.high, interval);
}

void declare(JsonFields& fields, InputFile& file) {
  fields.required("name", file.name);
  fields.required("sha256", file.sha256);
  fields.required("pinned", file.pinned);
  bool live = file.origin == Origin::Live;
  bool recorded = file.origin == Origin::Record;
  bool given = file.origin == Origin::Given;
  fields.required("live", live);
  fields.required("recorded", recorded);
  fields.optional("given", given, given);
  if (!fields.is_reading()) return;
  // The first release did not write `given`, but the author's files have endings of their own.
  const bool authors =
      !fields.has("given") && (file.name.ends_with(".parquet") || file.name.ends_with(".jsonl"));
  file.origin = live       ? Origin::Live
                : recorded ? Origin::Record
                : authors  ? Origin::Author
                           : Origin::Given;
}

void declare(JsonFields& fields, Plotted& point) {
  fields.required("row", point.row);
  fields.required("value", point.value);
  fields.optional("low", point.low, !std::isnan(point.low));
  fields.optional("high", point.high, !std::isnan(point.high));
  fields.optional("glyph", point.glyph, point.glyph != Glyph::Estimate);
}

void declare(JsonFields& fields, Verdict& verdict) {
  fields.required("claim", verdict.claim);
  fields.required("question", verdict.question);
  fields.required("evidence", verdict.evidence);
  fields.required("outcome", verdict.outcome);
  fields.required("reason", verdict.reason);
  fields.required("seconds", verdict.seconds);
  fields.optional("measure_seconds", verdict.measure_seconds);
  fields.derived("live", verdict.live());
  fields.required("live_runs", verdict.live_runs);
  fields.derived("pinned", verdict.pinned());
  fields.required("statement", verdict.statement);
  fields.required("rule", verdict.rule);
  fields.required("headline", verdict.headline);
  fields.optional("headline_claim", verdict.headline_claim);
  fields.optional("bears_on", verdict.bears_on);
  fields.optional("finding", verdict.finding);
  fields.optional("coverage", verdict.coverage);
  fields.optional("title", verdict.title);
  fields.optional("cell", verdict.cell);
  fields.optional("bearing", verdict.bearing);
  fields.optional("plotted", verdict.plotted);
  fields.required("sensitivity", verdict.sensitivity);
  fields.required("checks", verdict.checks);
  fields.required("inputs", verdict.inputs);
}

void declare(JsonFields& fields, Results& results) {
  fields.derived("format", 1);
  fields.derived("summary", summary(results.verdicts));
  fields.optional("notes", results.notes);
  fields.required("context", results.context);
  fields.required("verdicts", results.verdicts);
}

void declare(JsonFields& fields, Axis& axis) {
  fields.required("label", axis.label);
  fields.required("logarithmic", axis.logarithmic);
  fields.required("categories", axis.categories);
  fields.optional("covers", axis.covers);
  fields.optional("whole", axis.whole);
  fields.optional("ticks", axis.ticks, !axis.ticks.empty());
}

void declare(JsonFields& fields, Trace& trace) {
  fields.required("name", trace.name);
  fields.required("mark", trace.mark);
  fields.required("style", trace.style);
  fields.required("x", trace.x);
  fields.required("y", trace.y);
  fields.optional("values", trace.values, !trace.values.empty());
  fields.optional("pattern", trace.pattern, trace.pattern.has_value());
}

void declare(JsonFields& fields, Shading& shading) {
  fields.required("blank", shading.blank);
  fields.required("reach", shading.reach);
  fields.required("both_ways", shading.both_ways);
}

void declare(JsonFields& fields, Chart& chart) {
  fields.required("title", chart.title);
  fields.optional("caption", chart.caption);
  fields.required("x", chart.x);
  fields.required("y", chart.y);
  fields.required("traces", chart.traces);
  fields.optional("shading", chart.shading);
  fields.optional("square", chart.square);
}

std::string verdicts_json(Results results) { return dump(JsonFields::write(results), 1); }

std::string charts_json(Results results) {
  Json json{{"format", 1}};
  for (Verdict& verdict : results.verdicts) {
    if (!verdict.charts.empty()) json[key_of(verdict)] = JsonFields::write(verdict.charts);
  }
  return dump(json, -1);
}

Results read_results(const Path& folder) {
  Path path = folder / "verdicts.json";
  if (!std::filesystem::exists(path))
    fail("{}: has no verdicts.json; run make reproduce, or name the --out of qkspec reproduce",
         folder.string());
  try {
    const Json json = Json::parse(plain_json(read_file(path), path));
    if (json.at("format") != 1)
      fail("{}: has a later format; use the qkspec that wrote it", path.string());
    Results results;
    JsonFields::read(json, results);
    // The first release marked a headline claim only by giving it printed evidence.
    for (Verdict& verdict : results.verdicts) {
      verdict.headline_claim |= std::ranges::any_of(results.verdicts, [&](const Verdict& other) {
        return other.claim == verdict.claim && other.evidence == EvidenceKind::Printed &&
               other.ran();
      });
    }
    path = folder / "figures.json";
    results.has_charts = std::filesystem::exists(path);
    const Json charts =
        results.has_charts ? Json::parse(plain_json(read_file(path), path)) : Json::object();
    for (Verdict& verdict : results.verdicts)
      JsonFields::read(charts.value(key_of(verdict), Json::array()), verdict.charts);
    return results;
  } catch (const Json::exception&) {
    fail("{}: is cut off or altered; write it again with qkspec reproduce", path.string());
  }
}

}  // namespace qkspec::bench
