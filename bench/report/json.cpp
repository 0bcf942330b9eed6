#include "bench/report/json.hpp"

#include <algorithm>
#include <cmath>
#include <nlohmann/json.hpp>

#include "bench/report/sentences.hpp"
#include "qk/support/json_text.hpp"

namespace qkspec::bench {
namespace {

using Json = nlohmann::ordered_json;

// A number that is not finite is written as null.
double number(const Json& json) { return json.is_null() ? kMissing : json.get<double>(); }
Decision decision(const Json& json) { return json.is_null() ? Decision() : json.get<bool>(); }
Json write(Decision decision) { return decision ? Json(*decision) : Json(); }

std::vector<double> numbers(const Json& list) {
  std::vector<double> values;
  for (const Json& value : list) values.push_back(number(value));
  return values;
}

std::string dump(const Json& json, int indent) {
  return json.dump(indent, ' ', false, Json::error_handler_t::replace) + '\n';
}

std::string key_of(const Verdict& verdict) {
  return verdict.claim + '/' + kEvidenceKinds.of(verdict.evidence);
}

Json write(const Sensitivity& s) {
  Json choices = Json::array();
  for (const Choice& choice : s.choices)
    choices.push_back(
        {{"choice", choice.label}, {"holds", write(choice.holds)}, {"value", choice.value}});
  return {{"varied", s.varied},
          {"criterion", s.criterion},
          {"share", static_cast<double>(s.count(true)) / static_cast<double>(s.choices.size())},
          {"first_failure", s.first_failure() != nullptr ? Json(s.first_failure()->label) : Json()},
          {"value_name", s.value_name},
          {"choices", choices}};
}

Json write(const Verdict& verdict) {
  Json json{{"claim", verdict.claim},
            {"question", verdict.question},
            {"evidence", kEvidenceKinds.of(verdict.evidence)},
            {"outcome", kOutcomes.of(verdict.outcome)},
            {"reason", verdict.reason},
            {"seconds", verdict.seconds},
            {"measure_seconds", verdict.measure_seconds},
            {"live", verdict.live()},
            {"live_runs", verdict.live_runs},
            {"pinned", verdict.pinned()},
            {"statement", verdict.statement},
            {"rule", verdict.rule},
            {"headline", verdict.headline},
            {"headline_claim", verdict.headline_claim},
            {"bears_on", verdict.bears_on},
            {"finding", verdict.finding},
            {"coverage", verdict.coverage}};
  for (const char* list : {"sensitivity", "checks", "inputs"}) json[list] = Json::array();
  for (const Sensitivity& s : verdict.sensitivity) json["sensitivity"].push_back(write(s));
  for (const Check& check : verdict.checks) {
    json["checks"].push_back({{"name", check.name},
                              {"kind", kCheckKinds.of(check.kind)},
                              {"printed", check.printed},
                              {"observed", check.observed},
                              {"passed", write(check.passed)},
                              {"printed_text", check.printed_text},
                              {"observed_text", check.observed_text}});
    if (!std::isnan(check.low + check.high))
      json["checks"].back().update({{"low", check.low}, {"high", check.high}});
  }
  for (const InputFile& file : verdict.inputs) {
    json["inputs"].push_back({{"name", file.name},
                              {"sha256", file.sha256},
                              {"pinned", file.pinned},
                              {"live", file.live},
                              {"recorded", file.recorded}});
  }
  return json;
}

Verdict read_verdict(const Json& json) {
  Verdict verdict{.claim = json.at("claim"),
                  .statement = json.at("statement"),
                  .rule = json.at("rule"),
                  .evidence = kEvidenceKinds.parse(json.at("evidence").get<std::string>()),
                  .question = json.at("question"),
                  .outcome = kOutcomes.parse(json.at("outcome").get<std::string>()),
                  .reason = json.at("reason"),
                  .seconds = json.at("seconds"),
                  .measure_seconds = number(json.value("measure_seconds", Json())),
                  .headline = json.at("headline"),
                  .live_runs = json.at("live_runs"),
                  .headline_claim = json.value("headline_claim", false),
                  .bears_on = json.value("bears_on", ""),
                  .finding = json.value("finding", ""),
                  .coverage = json.value("coverage", "")};
  for (const Json& c : json.at("checks")) {
    verdict.checks.push_back({c.at("name"), kCheckKinds.parse(c.at("kind").get<std::string>()),
                              number(c.at("printed")), number(c.at("observed")),
                              decision(c.at("passed")), c.at("printed_text"), c.at("observed_text"),
                              number(c.value("low", Json())), number(c.value("high", Json()))});
  }
  for (const Json& file : json.at("inputs"))
    verdict.inputs.push_back({file.at("name"), file.at("sha256"), file.at("pinned"),
                              file.at("live"), file.at("recorded")});
  for (const Json& s : json.at("sensitivity")) {
    verdict.sensitivity.push_back({s.at("varied"), s.at("criterion"), s.at("value_name")});
    for (const Json& c : s.at("choices"))
      verdict.sensitivity.back().choices.push_back(
          {c.at("choice"), decision(c.at("holds")), number(c.at("value"))});
  }
  return verdict;
}

Json write(const Axis& axis) {
  return {{"label", axis.label},
          {"logarithmic", axis.logarithmic},
          {"categories", axis.categories},
          {"covers", axis.covers},
          {"whole", axis.whole}};
}

Axis read_axis(const Json& json) {
  return {json.at("label"), json.at("logarithmic"), json.at("categories"),
          numbers(json.value("covers", Json::array())), json.value("whole", false)};
}

Chart read_chart(const Json& json) {
  Chart chart{json.at("title"), read_axis(json.at("x")), read_axis(json.at("y"))};
  chart.caption = json.value("caption", "");
  for (const Json& t : json.at("traces")) {
    chart.traces.push_back({t.at("name"), kMarks.parse(t.at("mark").get<std::string>()),
                            t.at("style"), numbers(t.at("x")), numbers(t.at("y"))});
  }
  return chart;
}

}  // namespace

std::string verdicts_json(const Results& results) {
  Json json{{"format", 1},
            {"summary", summary(results.verdicts)},
            {"notes", results.notes},
            {"context", results.context},
            {"verdicts", Json::array()}};
  for (const Verdict& verdict : results.verdicts) json["verdicts"].push_back(write(verdict));
  return dump(json, 1);
}

std::string charts_json(const Results& results) {
  Json json{{"format", 1}};
  for (const Verdict& verdict : results.verdicts) {
    for (const Chart& chart : verdict.charts) {
      Json traces = Json::array();
      for (const Trace& t : chart.traces)
        traces.push_back({{"name", t.name},
                          {"mark", kMarks.of(t.mark)},
                          {"style", t.style},
                          {"x", t.x},
                          {"y", t.y}});
      json[key_of(verdict)].push_back({{"title", chart.title},
                                       {"caption", chart.caption},
                                       {"x", write(chart.x)},
                                       {"y", write(chart.y)},
                                       {"traces", traces}});
    }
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
    Results results{{}, json.value("notes", Cells()), json.at("context")};
    for (const Json& verdict : json.at("verdicts"))
      results.verdicts.push_back(read_verdict(verdict));
    for (Verdict& verdict :
         results.verdicts) {  // earlier releases marked them only by this evidence
      verdict.headline_claim |= std::ranges::any_of(results.verdicts, [&](const Verdict& other) {
        return other.claim == verdict.claim && other.evidence == EvidenceKind::Printed &&
               other.ran();
      });
    }
    path = folder / "figures.json";
    results.has_charts = std::filesystem::exists(path);
    const Json charts =
        results.has_charts ? Json::parse(plain_json(read_file(path), path)) : Json::object();
    for (Verdict& verdict : results.verdicts) {
      for (const Json& chart : charts.value(key_of(verdict), Json::array()))
        verdict.charts.push_back(read_chart(chart));
    }
    return results;
  } catch (const Json::exception&) {
    fail("{}: is cut off or altered; write it again with qkspec reproduce", path.string());
  }
}

}  // namespace qkspec::bench
