// verdicts.json and figures.json.
#include <algorithm>
#include <cmath>

#include <nlohmann/json.hpp>
#include "bench/report/results.hpp"
#include "bench/report/summary.hpp"
#include "qk/support/json_text.hpp"

namespace qkspec::bench {

using Json = nlohmann::ordered_json;

// A struct declares its JSON fields once, in a function declare(JsonFields&, Struct&), and that
// serves both writing and reading. An enumeration gives its spellings by names_of(value).
class JsonFields {
 public:
  /// A field that every release has written.
  template <class T>
  void required(const char* name, T& value) {
    if (source_ != nullptr) return read(source_->at(name), value);
    written_[name] = write(value);
  }
  /// A field that a file may lack, since it is newer or is written only `when` it says something.
  template <class T>
  void optional(const char* name, T& value, bool when = true) {
    if (source_ != nullptr ? source_->contains(name) : when) required(name, value);
  }
  [[nodiscard]] bool is_reading() const { return source_ != nullptr; }
  [[nodiscard]] bool has(const char* name) const { return is_reading() && source_->contains(name); }
  /// A field that follows from the others, and so is never read.
  void derived(const char* name, Json value) { written_[name] = std::move(value); }

  /// A number that is not finite is written as null, and so is an empty optional.
  template <class T>
  static Json write(T& value) {
    if constexpr (std::is_enum_v<T>) {
      return names_of(value).of(value);
    } else if constexpr (kIsOptional<T>) {
      return value ? write(*value) : Json();
    } else if constexpr (kIsVector<T>) {
      Json list = Json::array();
      for (auto& item : value) list.push_back(write(item));
      return list;
    } else if constexpr (requires(JsonFields fields) { declare(fields, value); }) {
      JsonFields fields;
      declare(fields, value);
      return std::move(fields.written_);
    } else {
      return Json(value);
    }
  }

  template <class T>
  static void read(const Json& json, T& value) {
    if constexpr (std::is_enum_v<T>) {
      value = names_of(value).parse(json.get<std::string>());
    } else if constexpr (kIsOptional<T>) {
      if (!json.is_null()) read(json, value.emplace());
    } else if constexpr (kIsVector<T>) {
      for (const Json& item : json.get_ref<const Json::array_t&>())
        read(item, value.emplace_back());
    } else if constexpr (requires(JsonFields fields) { declare(fields, value); }) {
      JsonFields fields;
      fields.source_ = &json;
      declare(fields, value);
    } else if constexpr (std::is_same_v<T, double>) {
      value = json.is_null() ? kMissing : json.get<double>();
    } else {
      json.get_to(value);
    }
  }

 private:
  template <class T>
  static constexpr bool kIsOptional = requires(T value) {
    value.has_value();
  };
  template <class T>
  static constexpr bool kIsVector = requires(T value) {
    value.emplace_back();
  };

  const Json* source_ = nullptr;  // null while writing
  Json written_ = Json::object();
};

namespace {

std::string dump(const Json& json, int indent) {
  return json.dump(indent, ' ', false, Json::error_handler_t::replace) + '\n';
}

std::string key_of(const Verdict& verdict) {
  return verdict.claim + '/' + kEvidenceKinds.of(verdict.evidence);
}

// The first release marked a headline claim only by giving it printed evidence. Up to the second, a
// question that limited the paper spoke through its `cell`, and verdicts did not hold their panels.
void migrate(Json& verdicts) {
  const std::map<std::string, std::pair<const char*, const char*>> panels{
      {"clustering", {"rank by rotation; a dot is a model", "ranks"}},
      {"co-emergence", {"when the head stands out, as a share of the steps to induction", "plain"}},
      {"formation-delay", {"mean steps to induction; a bar spans all our runs", "plain"}},
      {"symmetry-slowdown", {"times slower, with 95% intervals", "ratios"}}};
  for (Json& verdict : verdicts) {
    if (verdict.contains("highlight")) continue;
    const std::string claim = verdict.at("claim");
    const auto printed = [&](const Json& other) {
      return other.at("claim") == claim && other.at("evidence") == "printed" &&
             other.at("outcome") != "not-run";
    };
    if (std::any_of(verdicts.begin(), verdicts.end(), printed)) verdict["headline_claim"] = true;
    if (verdict.value("bearing", Json()) == "limits")
      verdict["highlight"] = verdict.value("cell", "");
    if (!verdict.contains("plotted")) continue;
    if (const auto panel = panels.find(claim); panel != panels.end())
      verdict["panel"] = {{"title", verdict.value("title", claim)},
                          {"axis", panel->second.first},
                          {"scale", panel->second.second}};
    for (Json& point : verdict["plotted"]) {
      if (point.value("glyph", "") != "attention") continue;
      point["row"] = point.value("row", "") + ": its attention";
      point.erase("glyph");
    }
  }
}

}  // namespace

constexpr const auto& names_of(EvidenceKind /*value*/) { return kEvidenceKinds; }
constexpr const auto& names_of(Outcome /*value*/) { return kOutcomes; }
constexpr const auto& names_of(CheckKind /*value*/) { return kCheckKinds; }
constexpr const auto& names_of(Bearing /*value*/) { return kBearings; }
constexpr const auto& names_of(Glyph /*value*/) { return kGlyphs; }
constexpr const auto& names_of(Whose /*value*/) { return kWhose; }
constexpr const auto& names_of(Panel::Scale /*value*/) { return kPanelScales; }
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
  fields.optional("omits", s.omits, s.omits);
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
  fields.optional("whose", point.whose, point.whose.has_value());
  fields.optional("legend", point.legend, !point.legend.empty());
  fields.optional("label", point.label, !point.label.empty());
}

void declare(JsonFields& fields, Panel& panel) {
  fields.required("title", panel.title);
  fields.required("axis", panel.axis);
  fields.required("scale", panel.scale);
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
  fields.optional("cell", verdict.brief);
  fields.optional("bearing", verdict.bearing);
  fields.optional("survives", verdict.survives);
  fields.optional("highlight", verdict.highlight);
  fields.optional("panel", verdict.panel);
  fields.optional("plotted", verdict.plotted);
  fields.required("sensitivity", verdict.sensitivity);
  fields.required("checks", verdict.checks);
  fields.required("inputs", verdict.inputs);
}

void declare(JsonFields& fields, Results& results) {
  fields.derived("format", 1);
  fields.derived("summary", opening_sentences(results.verdicts));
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
    Json json = Json::parse(plain_json(read_file(path), path));
    if (json.at("format") != 1)
      fail("{}: has a later format; use the qkspec that wrote it", path.string());
    migrate(json.at("verdicts"));
    Results results;
    JsonFields::read(json, results);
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
