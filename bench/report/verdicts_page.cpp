// Composes verdicts into one document. The terminal shows its first screen, and the report and
// verdicts.md show all of it.
#include <fmt/ranges.h>

#include <algorithm>
#include <cmath>

#include "bench/report/charts.hpp"
#include "bench/report/pages.hpp"
#include "bench/report/summary.hpp"
#include "qk/support/contains.hpp"
#include "qk/support/progress.hpp"

namespace qkspec::bench {
namespace {

constexpr const char* kTitle = "Does “Fingerprint, Not Blueprint” hold?";
constexpr const char* kIntroduction =
    "The paper argues that the way a transformer encodes word order leaves a fingerprint in its attention weights, and that in small models banning such patterns slows learning but does not stop it.";
constexpr const char* kGlossary =
    "Induction is copying from the context. It needs previous-token heads, which look one token back. "
    "A head is rotational if its query-key eigenvalues have larger imaginary parts than the other heads'. "
    "RoPE and ALiBi encode word order. A p under 0.05 counts as evidence.";

constexpr std::ptrdiff_t kMostLines = 36;  // of 40: two are empty, and two say where the rest is
constexpr std::size_t kFewClaims = 3;      // so few were asked for by name, and are shown in full

Document first_screen(const Verdicts& verdicts) {
  const TextTable rows = opening_rows(verdicts);
  Document page{Paragraph{overall_answer(verdicts), Paragraph::Role::Answer},
                Figures{opening_picture(verdicts), false}, rows,
                Paragraph{rows.rows.empty() ? "" : kGlossary}};
  if (const Labels found = highlights(verdicts); !found.empty())
    page += {Heading{3, "We also found"}, List{found}};
  page.emplace_back(Paragraph{counts(verdicts)});
  return page;
}

// The labels of the choices with one result. Neighbours are joined, as in "k = 1 to 15".
std::string labels_of(const Sensitivity& sensitivity, Decision result) {
  constexpr std::size_t kMostNamed = 12;
  const std::vector<Choice>& all = sensitivity.choices;
  Labels labels;
  for (std::size_t first = 0, end = 1; first < all.size(); first = end++) {
    while (all.size() > kMostNamed && end < all.size() && all[end].holds == all[first].holds) ++end;
    const std::string& last = all[end - 1].label;
    if (all[first].holds == result)
      labels.push_back(all[first].label +
                       (end - first > 1 ? " to " + last.substr(last.rfind(' ') + 1) : ""));
  }
  return fmt::format("{}", fmt::join(labels, "; "));
}

Document other_choices(const Verdict& verdict) {
  if (verdict.sensitivity.empty()) return {};
  TextTable kinds;
  kinds.add({"varying", "holds for", "fails for", "is undecided for"});
  TextTable choices;
  choices.add({"choice", "result", verdict.sensitivity[0].value_name});
  std::size_t holding = 0;
  for (const Sensitivity& s : verdict.sensitivity) {
    kinds.add({s.varied, labels_of(s, kHolds), labels_of(s, kFails), labels_of(s, kUndecided)});
    holding += s.count(kHolds);
    for (const Choice& choice : s.choices)
      choices.rows.push_back({{choice.label},
                              {.tag = tag_of(choice.holds)},
                              {std::isnan(choice.value) ? "" : format_figure(choice.value, 3)}});
  }
  return {Fold{
      sentence(fmt::format("{} holds under {} of the {} choices that we tried",
                           verdict.sensitivity[0].criterion, holding, choices.rows.size() - 1)),
      {kinds, choices}}};
}

Document sources_of(const Verdict& verdict) {
  TextTable files;
  files.add({"table", "SHA-256 begins"});
  for (const InputFile& file : verdict.inputs)
    files.add(
        {file.name + (file.origin == Origin::Live ? " (live)" : ""), file.sha256.substr(0, 12)});
  const std::string measuring =
      std::isnan(verdict.measure_seconds)
          ? ""
          : "Measuring took " + format_duration(verdict.measure_seconds) + ". ";
  return {Paragraph{fmt::format("{}Judging took {}.", measuring, format_duration(verdict.seconds))},
          files};
}

Fold every_check(const Verdict& verdict, bool with_sources) {
  TextTable checks;
  checks.add({"check", "kind", "printed", "observed", "result"});
  std::map<Decision, int> results;
  for (const Check& check : verdict.checks) {
    const bool judged = check.kind != CheckKind::Reported;
    results[check.passed] += judged ? 1 : 0;
    checks.rows.push_back({{check.name},
                           {kCheckKinds.of(check.kind)},
                           {check.printed_text},
                           {observed_text(check)},
                           {.tag = judged ? tag_of(check.passed) : Tag()}});
  }
  const int judged = results[kHolds] + results[kFails] + results[kUndecided];
  Fold fold{fmt::format("Its outcome is {} ({}). It passes {} of {} check{}{}.",
                        kOutcomes.of(verdict.outcome), verdict.evidence_label(), results[kHolds],
                        judged, judged == 1 ? "" : "s",
                        results[kUndecided] > 0
                            ? fmt::format(", and leaves {} undecided", results[kUndecided])
                            : ""),
            {Paragraph{verdict.reason}, checks}};
  if (with_sources) fold.body += sources_of(verdict);
  return fold;
}

std::string answer_line(const Verdict& verdict) {
  return fmt::format("On {}: {}", evidence_name(verdict.evidence), kAnswers.of(verdict.answer()));
}

Document on_one_evidence(const Verdict& verdict, bool with_sources) {
  Document part{
      Heading{4, answer_line(verdict), "", verdict.bearing ? tag_of(*verdict.bearing) : Tag()}};
  if (!verdict.ran()) return part += {missing(verdict.reason)};
  const char* slips =
      verdict.outcome == Outcome::NumbersDiffer ? " Not every printed figure is matched." : "";
  part += {Paragraph{sentence(finding_of(verdict)) + slips}, Figures{verdict.charts},
           every_check(verdict, with_sources)};
  return part += other_choices(verdict);
}

// Charts with one title stand side by side, and so get the same axes.
void share_axes(Verdicts& one) {
  const Verdicts all = one;
  for (Verdict& verdict : one) {
    for (Chart& chart : verdict.charts) {
      for (const Verdict& other : all) {
        const auto same = std::ranges::find(other.charts, chart.title, &Chart::title);
        if (same == other.charts.end()) continue;
        for (const Trace& trace : same->traces) {
          chart.x.covers.insert(chart.x.covers.end(), trace.x.begin(), trace.x.end());
          chart.y.covers.insert(chart.y.covers.end(), trace.y.begin(), trace.y.end());
        }
      }
    }
  }
}

// A replay that agrees with the author's tables, and the printed numbers where there is data, add
// little, and so are folded away.
Document claim_section(Verdicts one, bool with_sources) {
  share_axes(one);
  const Verdict* authors = on_evidence(one, EvidenceKind::Author);
  const bool has_tables = authors != nullptr && authors->ran();
  Columns sides;
  Document folded;
  for (const Verdict& verdict : one) {
    const bool repeats =
        has_tables &&
        (verdict.evidence == EvidenceKind::Printed ||
         (verdict.evidence == EvidenceKind::Replay && verdict.outcome == authors->outcome));
    const Document part = on_one_evidence(verdict, with_sources);
    if (repeats) {
      folded.emplace_back(Fold{sentence(answer_line(verdict)), part});
    } else {
      sides.parts.push_back(part);
    }
  }
  Document section{Heading{3, one[0].statement, one[0].claim}, sides};
  section += folded;
  return section += {Fold{"Its rule is named " + one[0].claim + '.', {Paragraph{one[0].rule}}}};
}

Document method(const Results& results) {
  Document part{
      Heading{2, "Method"},
      Paragraph{
          "Each claim has a fixed rule, and is judged on each kind of evidence apart. "
          "The author's tables are the paper's published data. "
          "A replay trains the paper's runs again from the paper's own random numbers. "
          "Our own measurements are scans of public models, and training on new seeds. "
          "Our questions are not the paper's claims, and their rules were written after pilot runs. "
          "One of them limits or confirms the paper only if its answer stands without any one seed or family, and under four in five choices of every other kind. "
          "Ranges are 95% intervals."}};
  part += outcomes(results.verdicts);
  if (const TextTable slips = slip_rows(results.verdicts); slips.rows.size() > 1)
    part += {Paragraph{"These printed figures differ from what the author's tables give."}, slips};
  return part +=
         {Paragraph{"The paper is by Li Hengyu (arXiv 2607.06621), and its tables are CC BY 4.0."}};
}

// `with_sources` adds what changes from one machine to the next, and each verdict's list of tables.
Document whole_document(const Results& results, bool with_sources) {
  const Verdicts& all = results.verdicts;
  Document page{Paragraph{kIntroduction}};
  page += first_screen(all);
  page += {List{reasons(all, is_alarming)}, List{results.notes}};
  if (!results.has_charts)
    page.emplace_back(missing(
        "This folder has no figures.json, so the other charts are missing; make reproduce writes it."));
  const auto chapter = [&](const char* heading, const TextTable& rows, bool headline,
                           bool question) {
    Document sections;
    for (const Verdicts& one : by_claim(all)) {
      if (one[0].headline_claim == headline && one[0].question == question)
        sections += claim_section(one, with_sources);
    }
    if (!sections.empty()) (page += {Heading{2, heading}, rows}) += sections;
  };
  chapter("The headline claims", {}, true, false);
  chapter("The lesser claims", lesser_rows(all), false, false);
  chapter("Our questions", question_rows(all), false, true);
  return page += method(results);
}

bool needs_action(const Verdict& verdict) {
  return is_alarming(verdict) || verdict.evidence_missing;
}

bool is_no_pass(const Verdict& verdict) {
  return needs_action(verdict) ||
         !contains(std::array{Outcome::Reproduced, Outcome::Consistent, Outcome::Supported},
                   verdict.outcome);
}

// Every claim in plain words, and the other choices under which a headline claim gives way.
Document findings(const Verdicts& verdicts) {
  TextTable weak;
  weak.add({"claim", "on", "varying", "fails for", "is undecided for"});
  for (const Verdict& verdict : verdicts) {
    for (const Sensitivity& s : verdict.sensitivity) {
      // A replay only repeats the author's runs.
      if (verdict.headline_claim && verdict.evidence != EvidenceKind::Replay &&
          s.count(kHolds) < s.choices.size())
        weak.add({verdict.claim, evidence_name(verdict.evidence), s.varied, labels_of(s, kFails),
                  labels_of(s, kUndecided)});
    }
  }
  Document part{opening_rows(verdicts), lesser_rows(verdicts)};
  if (weak.rows.size() == 1) return part;
  return part +=
         {Paragraph{
              "The headline claims were also tried under other choices, some of them harsh. "
              "These are the ones under which a claim gives way. "
              "Here k is how many top heads score a model, and names such as D_head are the columns of a scan or a run."},
          weak};
}

Document real_text(Verdicts verdicts) {
  const Labels ids{"text-clustering", "dense-co-emergence", "text-slowdown"};
  std::erase_if(verdicts, [&](const Verdict& verdict) {
    return verdict.evidence != EvidenceKind::Own || !contains(ids, verdict.claim);
  });
  return {question_rows(verdicts)};
}

// Each claim's statement and rule, under its id.
Document rules(const Verdicts& verdicts) {
  Document part;
  std::string chapter;
  for (const Verdicts& one : by_claim(verdicts)) {
    const Verdict& claim = one[0];
    const char* kind = claim.headline_claim ? "The headline claims" : "The lesser claims";
    if (claim.question) kind = "Our questions";
    if (chapter != kind) part += {Heading{2, kind}};
    chapter = kind;
    part += {Heading{3, claim.claim}, Paragraph{claim.statement, Paragraph::Role::Answer},
             Paragraph{claim.rule}};
  }
  return part;
}

}  // namespace

std::string terminal_page(const Results& results, bool details) {
  const Verdicts& verdicts = results.verdicts;
  const bool few = by_claim(verdicts).size() <= kFewClaims;
  Document page = few ? Document{opening_rows(verdicts)} : first_screen(verdicts);
  if (details || few)
    (page += {lesser_rows(verdicts), question_rows(verdicts)}) += outcomes(verdicts);

  Labels notes = reasons(verdicts, few || details ? is_no_pass : needs_action);
  notes.insert(notes.end(), results.notes.begin(), results.notes.end());
  const std::string above = to_terminal(page);
  // What does not fit on a screen is left to --details, but the first few notes are always shown.
  constexpr std::size_t kAlwaysShown = 3;
  const auto lines = [&](std::size_t count) {
    const Labels shown(notes.begin(), notes.begin() + static_cast<std::ptrdiff_t>(count));
    return std::ranges::count(above + to_terminal({List{shown}}), '\n');
  };
  for (std::size_t count = kAlwaysShown; !details && !few && count < notes.size(); ++count) {
    if (lines(count + 1) <= kMostLines) continue;
    const std::size_t more = notes.size() - count;
    notes.resize(count);
    notes.push_back(
        fmt::format("{} more of these notes did not fit; --details prints them all.", more));
    break;
  }
  return to_terminal({Verbatim{above}, List{notes}});
}

std::string markdown_page(const Results& results) {
  Document page{Heading{1, kTitle}};
  return to_markdown(page += whole_document(results, false));
}

Html verdicts_page(const Results& results, const Path& folder) {
  std::string context;
  for (const auto& [name, value] : results.context) context += fmt::format("{}: {}. ", name, value);
  Document page = whole_document(results, true);
  page += {
      Fold{"The build and the machine that judged are recorded.", {Paragraph{context}}},
      Fold{
          "The eigenvalues come from our own solver, whose speed and accuracy are shown here beside others'.",
          solver_section(folder)}};
  return to_html(kTitle, page);
}

std::string fill_in(std::string page, const std::string& source, const Verdicts& verdicts) {
  const std::map<std::string, Document> writers{{"summary", {opening_rows(verdicts)}},
                                                {"verdicts", outcomes(verdicts)},
                                                {"findings", findings(verdicts)},
                                                {"slips", {slip_rows(verdicts)}},
                                                {"questions", {question_rows(verdicts)}},
                                                {"real-text", real_text(verdicts)},
                                                {"rules", rules(verdicts)}};
  const std::string lead = "<!-- qkspec: ";
  bool marked = false;
  for (std::size_t at = 0; (at = page.find(lead, at)) != std::string::npos;) {
    const auto writer = std::ranges::find_if(writers, [&](const auto& named) {
      return std::string_view(page).substr(at + lead.size()).starts_with(named.first + " -->");
    });
    if (writer == writers.end() && at > 0 && page[at - 1] != '\n') {  // prose that mentions one
      at += lead.size();
      continue;
    }
    if (writer == writers.end())
      fail(
          "{}: has the unknown marker {}; name summary, findings, questions, real-text, verdicts, rules or slips",
          source, page.substr(at, page.find_first_of(">\n", at) + 1 - at));
    const std::string marker = lead + writer->first + " -->";
    at += marker.size();
    const std::size_t end = page.find("<!-- end -->", at);
    if (end >= page.find(lead, at)) fail("{}: {} has no <!-- end -->; add one", source, marker);
    page.replace(at, end - at, '\n' + to_markdown(writer->second) + '\n');
    marked = true;
  }
  if (!marked)
    fail(
        "{}: has no <!-- qkspec: verdicts --> or other marker; add one, with an <!-- end --> after it",
        source);
  return page;
}

}  // namespace qkspec::bench
