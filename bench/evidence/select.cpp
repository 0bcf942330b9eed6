#include "bench/evidence/select.hpp"

#include <fmt/ranges.h>

#include <algorithm>
#include <cmath>
#include <set>

#include "qk/support/contains.hpp"
#include "stats/describe.hpp"

namespace qkspec::bench {
namespace {

using std::size_t;
using Cause = Lack::Cause;

constexpr size_t kLeastHeads = 8;  // fewer leave a partial correlation nothing to work on

std::string out_of(size_t found, size_t planned, const char* unit) {
  if (found < planned) return fmt::format("{} of {} {}s", found, planned, unit);
  return fmt::format("{} {}{}", found, unit, found == 1 ? "" : "s");
}

// A head whose operator is zero has no measures, and takes no part. Returns how many there were.
size_t drop_zero_heads(ScannedModel& model) {
  std::vector<size_t> kept;
  for (size_t row = 0; row < model.heads.rows(); ++row) {
    if (!schema::is_zero_head(model.heads, row)) kept.push_back(row);
  }
  const size_t dropped = model.heads.rows() - kept.size();
  if (dropped > 0) model.heads = model.heads.select(kept);
  return dropped;
}

// Adds an effect to the model's columns. The heads that its table lacks get missing values.
void join_effect(ScannedModel& model, const KeyedTable& part, const std::string& effect) {
  const Table effects = schema::sorted_by(*part.table, {"layer", "head"});
  const auto join = [&](const std::string& name, const std::vector<double>& values) {
    std::map<std::pair<double, double>, double> known;
    for (size_t row = 0; row < effects.rows(); ++row)
      known[{effects.numbers("layer")[row], effects.numbers("head")[row]}] = values[row];
    std::vector<double> joined(model.heads.rows());
    for (size_t row = 0; row < joined.size(); ++row)
      joined[row] =
          known.try_emplace({model["layer"][row], model["head"][row]}, kMissing).first->second;
    model.heads.set(name, joined);
  };
  const auto join_column = [&](const std::string& name, const std::string& from) {
    join(name, schema::complete_column(effects, from));
  };
  join_column(effect, effect);
  join_column(column::baseline(effect), schema::baseline_column(effects, effect));
  join_column(column::sequences(effect), schema::sequences_column(effects, effect));
  if (effects.has(column::screen(effect)))
    join_column(column::screen(effect), column::screen(effect));
  if (part.provenance.has("corpus")) model.corpus = part.provenance.text("corpus", 0);
  if (model.corpus.empty()) model.corpus = "a substitute";
}

// Meets one need after another. Each overload of add() is for one kind of need.
class Selector {
 public:
  Selector(const Catalogue& catalogue, const Needs& needs, EvidenceKind kind)
      : catalogue_(catalogue), from_author_(kind == EvidenceKind::Author), made_{{kind}} {
    for (const Need& need : needs) {
      if (const auto* sweeps = std::get_if<Sweeps>(&need)) sweeps_.push_back(sweeps);
      wants_probe_ |= std::holds_alternative<OneProbe>(need);
    }
    try {
      for (const Need& need : needs) std::visit([&](const auto& one) { add(one); }, need);
      if (asks_for_models_) sum_up_models();
    } catch (const AuthorsTableMissing& missing) {
      made_.lack = {Cause::AuthorsTableMissing, missing.what()};
    }
  }

  Selection finish() { return std::move(made_); }

 private:
  // A scan, with the tables that were joined to it.
  struct Found {
    ScannedModel model;
    Entries tables{};
  };

  void add(const Scans& need) {
    asks_for_models_ = true;
    if (from_author_ && !need.composition.empty()) {
      made_.lack = {Cause::WrongEvidence,
                    "The author's tables hold no K-composition between heads; "
                    "it needs weights, and so own evidence."};
      return;
    }
    for (const std::string& label : need.models) {
      named_.push_back(label);
      const auto found = from_author_ ? Found{authors().model(label)} : find_scan(label, need);
      if (found && found->model.heads.rows() < kLeastHeads)
        fail("{}: has only {} heads of {}; measure or download it again", found->model.heads.source,
             found->model.heads.rows(), label);
      found ? use(*found, need.columns) : made_.missing_models.push_back(label);
      const bool wanted =
          need.authors == AuthorsScans::All ||
          need.authors == (found ? AuthorsScans::Measured : AuthorsScans::Unmeasured);
      if (wanted && !from_author_)
        if_at_hand(
            [&] { use(made_.evidence.authors_models.emplace_back(authors().model(label)).files); });
    }
  }

  void add(const EveryScan& need) {
    asks_for_models_ = true;
    std::set<std::string> labels;
    for (const Entry* scan : catalogue_.newest_first(TableKind::Heads)) {
      if (!from_author_ && scan->is_final_scan() && need.counts(scan->model) &&
          !contains(named_, scan->label()))
        labels.insert(scan->label());
    }
    for (const std::string& label : labels) {
      const auto found = find_scan(label, {{}, need.columns});
      if (!found) continue;
      if (found->model.heads.rows() < kLeastHeads) {
        reject(found->tables[0],
               fmt::format("{}, which has fewer than {} heads", label, kLeastHeads));
      } else if (!found->model.in_paper() &&
                 stats::maximum(found->model[column::kPrev]) < schema::kLeastAttention) {
        reject(found->tables[0], label + ", which has no previous-token head");
      } else if (need.counts(found->model.kind)) {
        use(*found, need.columns);
      }
    }
    // The models at hand may have been chosen, so those of ours that have no scan are named.
    for (const std::string& label : from_author_ ? Labels() : need.models) {
      const PlannedModel& model = *find_planned(label);
      const bool decoder = find_model(label) != nullptr;
      if (need.counts({model.positions, decoder, decoder}) &&
          !(decoder && model.in(ModelSet::Paper)) && !labels.contains(label) &&
          !labels.contains(label + " (encoder)"))
        made_.missing_models.push_back(label);
    }
  }

  // These three are joined to the scans of their models.
  void add(const Sweeps& /*need*/) {}
  void add(const OneHead& /*need*/) {}
  void add(const OneProbe& /*need*/) {}

  // The author's untrained heads are those of Pythia at step 0.
  void add(const UntrainedHeads& need) {
    for (const std::string& label : from_author_ ? checkpoint_series() : Labels()) {
      const HeadHistory series = authors().series(label);
      made_.evidence.untrained.push_back(
          {label + " step 0", series[column::median(column::kDHead)][0]});
      use(series.files);
    }
    if (from_author_) return;
    const std::string null = column::null_mean(column::kDHead);
    for (const Entry* scan : catalogue_.newest_first(TableKind::Heads)) {
      if (scan->label() != need.model || !scan->untrained() ||
          !schema::is_measured(scan->table(), null) ||
          !admit(*scan, flaw_in_scan(to_model(scan->part()))))
        continue;
      made_.evidence.untrained.push_back(
          {"Gaussian weights",
           stats::median(schema::complete_column(scan->table(), column::kDHead)),
           stats::mean(schema::complete_column(scan->table(), null))});
      return use(*scan);
    }
    lack_measurements();
  }

  void add(const Checkpoints& need) {
    std::vector<HeadHistory>& all = made_.evidence.series;
    for (const std::string& label : need.models) {
      const auto series = from_author_ ? authors().series(label) : find_series(label);
      series ? use(all.emplace_back(*series).files) : made_.missing_models.push_back(label);
    }
    if (all.empty()) lack_measurements();
    made_.coverage = out_of(all.size(), need.models.size(), "model");
  }

  void add(const Runs& need) {
    const size_t planned = need.seeds.last - need.seeds.first + 1;
    for (const Recipe& arm : need.arms) {
      const size_t found = add_arm(arm, need.seeds, need.reading);
      if (need.reading.optional) continue;
      if (found == 0 && !need.reading.each_run) lack_measurements();
      // The coverage is that of the arm which lacks the most seeds, or else of the largest.
      const std::pair standing(planned - found, planned);
      if (standing > worst_arm_) made_.coverage = out_of(found, planned, "seed");
      worst_arm_ = std::max(worst_arm_, standing);
    }
    if (need.reading.each_run && made_.evidence.all_runs.empty()) lack_measurements();
  }

  // The author has no runs on our text, but has one run of a language model.
  void add(const TextRuns& need) {
    std::vector<Run>& runs = made_.evidence.all_runs;
    if (from_author_) {
      use({runs.emplace_back(authors().denser_run()).file});
      made_.coverage = out_of(1, 1, "run");
      return;
    }
    for (const Recipe& arm : need.arms)
      add_arm(arm, kTextSeeds, {.interval = kTextInterval, .heads = need.heads});
    std::ranges::transform(runs, runs.begin(), on_text_grid);
    if (runs.empty()) lack_measurements();
    made_.coverage =
        out_of(runs.size(), need.arms.size() * (kTextSeeds.last - kTextSeeds.first + 1), "run");
  }

  // Returns how many of the seeds have a run.
  size_t add_arm(const Recipe& arm, Seeds seeds, const RunReading& reading) {
    Evidence& evidence = made_.evidence;
    evidence.arms.push_back(from_author_ ? on_own_streams(arm) : arm);
    std::vector<std::uint64_t> missing;
    for (std::uint64_t seed = seeds.first; seed <= seeds.last; ++seed) {
      const Recipe recipe = with_seed(arm, seed);
      const auto authors_run = [&] {
        Run run = authors().run(on_own_streams(recipe));
        use({run.file});
        return run;
      };
      if (const auto run = from_author_ ? authors_run() : find_run(recipe, reading)) {
        evidence.all_runs.push_back(*run);
      } else {
        missing.push_back(seed);
      }
      if (reading.with_authors && !from_author_)
        if_at_hand([&] { evidence.authors_runs.push_back(authors_run()); });
    }
    if (!missing.empty() && !reading.optional)
      made_.missing_runs.push_back(fmt::format(
          "{} seed{} {}", arm_name(arm), missing.size() > 1 ? "s" : "", fmt::join(missing, ", ")));
    return seeds.last - seeds.first + 1 - missing.size();
  }

  // A run that was trained just now stops early, so it stands beside its recorded run, and takes
  // that one's place only if there is none.
  std::optional<Run> find_run(const Recipe& recipe, const RunReading& reading) {
    Entries candidates = catalogue_.newest_first(TableKind::Run);
    std::erase_if(candidates, [&, arm = arm_name(recipe)](const Entry* entry) {
      const auto& key = std::get<schema::RunKey>(entry->key);
      return key.seed != recipe.seed || key.arm != arm;
    });
    const auto best = [&](bool live_first) {
      std::stable_partition(candidates.begin(), candidates.end(), [&](const Entry* entry) {
        return (entry->origin == Origin::Live) == live_first;
      });
      return first_sound_run(candidates, recipe, reading);
    };
    const Entry* chosen = best(false);
    if (chosen == nullptr) return std::nullopt;
    Run run = to_run(chosen->part());
    use(*chosen);
    if (const Entry* live = reading.live ? best(true) : chosen;
        live != chosen && live->origin == Origin::Live) {
      run.live = std::make_shared<Run>(to_run(live->part()));
      use(*live);
    }
    return run;
  }

  const Entry* first_sound_run(std::span<const Entry* const> candidates, const Recipe& recipe,
                               const RunReading& reading) {
    const auto flaw_of = [&](const Entry* entry) {
      const Run run = to_run(entry->part());
      if (Flaw flaw = flaw_in_text(run.recipe, recipe)) return flaw;
      return entry->flaw ? entry->flaw : flaw_in_run(run, reading);
    };
    for (size_t i = 0; i < candidates.size(); ++i) {
      Flaw flaw = flaw_of(candidates[i]);
      for (const Entry* next : candidates.subspan(i + 1)) {
        if (!flaw && !flaw_of(next))
          flaw = flaw_as_replacement(to_run(candidates[i]->part()), to_run(next->part()), reading);
      }
      if (admit(*candidates[i], flaw)) return candidates[i];
    }
    return nullptr;
  }

  // The newest scan that is sound, and that has all that the rule reads.
  std::optional<Found> find_scan(const std::string& label, const Scans& need) {
    for (const Entry* scan : catalogue_.newest_first(TableKind::Heads)) {
      if (scan->label() != label || !scan->is_final_scan()) continue;
      Found found{to_model(scan->part()), {scan}};
      if (admit(*scan, flaw_in_scan(found.model)) && complete(found, need)) return found;
    }
    return std::nullopt;
  }

  // Joins what stands in other tables. False if the model then still lacks something.
  bool complete(Found& found, const Scans& need) {
    ScannedModel& model = found.model;
    const auto is_measured = [&](const std::string& name) {
      return schema::is_measured(model.heads, name);
    };
    if (const auto lacking = std::ranges::find_if_not(need.columns, is_measured);
        lacking != need.columns.end()) {
      reject(found.tables[0], fmt::format("{} in {}, which has no {}", model.label,
                                          found.tables[0]->table().source, *lacking));
      return false;
    }
    for (const Sweeps* sweeps : sweeps_) {
      add_effect(found, *sweeps);
      if (!sweeps->optional && !is_measured(sweeps->effect)) return false;
    }
    if (const Entries values = beside(found, TableKind::Eigenvalues);
        need.null_draws > 0 && !values.empty())
      model.eigenvalues = found.tables.emplace_back(values[0])->table();
    if (wants_probe_) add_probe(found);
    if (need.composition.empty()) return true;
    for (const Entry* pairs : beside(found, TableKind::Composition)) {
      if (!admit(*pairs, flaw_in_composition(pairs->table(), model))) continue;
      model.composition = found.tables.emplace_back(pairs)->table();
      return true;
    }
    return false;
  }

  // An ablation of some heads is used only where the sweep is optional, and there is no whole one.
  void add_effect(Found& found, const Sweeps& need) {
    Entries tables = beside(found, TableKind::Effects);
    const Entry& scan = *found.tables[0];
    std::erase_if(tables, [&](const Entry* entry) {
      return entry->key != schema::Key(schema::EffectKey{scan.scan(), need.effect});
    });
    const auto flaw_of = [&](const Entry* entry) {
      return flaw_in_sweep(entry->table(), found.model);
    };
    const bool whole = !need.optional || !std::ranges::all_of(tables, [&](const Entry* entry) {
      return flaw_of(entry).has_value();
    });
    for (const Entry* entry : tables) {
      if (!admit(*entry, whole ? flaw_of(entry) : Flaw())) continue;
      if (schema::is_measured(scan.table(), need.effect))
        reject(nullptr,
               fmt::format("the column {} of {}, since only a table of effects can replace a sweep",
                           need.effect, scan.table().source));
      return join_effect(found.model, found.tables.emplace_back(entry)->part(), need.effect);
    }
  }

  void add_probe(Found& found) {
    schema::ScanKey wanted = found.tables[0]->scan();
    wanted.one_probe = true;
    for (const Entry* entry : catalogue_.newest_first(TableKind::Heads)) {
      if (entry->scan() != wanted) continue;
      const ScannedModel probed = to_model(entry->part());
      const bool same_heads = probed.heads.rows() == found.model.heads.rows();
      if (!admit(*entry,
                 same_heads ? flaw_in_scan(probed) : "its heads are not those of the model's scan"))
        continue;
      found.model.heads.set(column::kPrevOnOneProbe,
                            schema::complete_column(probed.heads, column::kPrev));
      found.tables.push_back(entry);
      if (const Table& facts = entry->part().provenance; facts.has("weights_seconds"))
        found.model.one_probe = {
            facts.numbers("weights_seconds")[0], facts.numbers("probes_seconds")[0],
            fmt::format("{} threads of {}", facts.text("threads", 0), facts.text("cpu", 0))};
      return;
    }
  }

  [[nodiscard]] Entries beside(const Found& found, TableKind kind) const {
    Entries tables = catalogue_.newest_first(kind);
    std::erase_if(tables,
                  [&](const Entry* entry) { return entry->scan() != found.tables[0]->scan(); });
    return tables;
  }

  std::optional<HeadHistory> find_series(const std::string& label) {
    std::map<double, ScannedModel> checkpoints;
    Entries scans;
    for (const Entry* scan : catalogue_.newest_first(TableKind::Heads)) {
      const auto step = scan->training_step();
      if (scan->label() != label || !step || !schema::is_measured(scan->table(), column::kPrev))
        continue;
      const ScannedModel model = to_model(scan->part());
      if (!admit(*scan, flaw_in_scan(model)) || !checkpoints.emplace(*step, model).second) continue;
      scans.push_back(scan);
      for (const char* measure : {column::kPrev, column::kDHead, column::kRopeImagFrac})
        schema::complete_column(model.heads, measure);
    }
    if (checkpoints.size() < 3) return std::nullopt;
    const HeadHistory series = eventual_prev_head(head_histories(checkpoints));
    if (series.table.has(column::kIclScore))
      schema::complete_column(series.table, column::kIclScore);
    const Flaw flaw = flaw_in_series(series);
    for (const Entry* scan : scans) {
      if (admit(*scan, flaw)) use(*scan);
    }
    if (flaw) return std::nullopt;
    if (const auto gap = early_gap(series))
      reject(
          nullptr,
          fmt::format("the paper's checkpoints of {} between steps {} and {}, which were not given",
                      label, gap->first, gap->second));
    return series;
  }

  void sum_up_models() {
    const Models& models = made_.evidence.models;
    if (models.empty()) lack_measurements();
    const size_t of_named = std::ranges::count_if(
        models, [&](const ScannedModel& model) { return contains(named_, model.label); });
    const size_t others = models.size() - of_named;
    const bool stacks =
        !std::ranges::all_of(models, [](const auto& model) { return model.kind.decoder_only; });
    made_.coverage = named_.empty() || stacks
                         ? out_of(models.size(), models.size(), stacks ? "stack" : "model")
                         : out_of(of_named, named_.size(), "model") +
                               (others > 0 ? fmt::format(", and {} more", others) : "");
  }

  // Whether the table has no flaw, neither this one nor any of its own. If it has, it is rejected.
  bool admit(const Entry& entry, Flaw flaw) {
    if (!flaw) flaw = entry.flaw;
    if (flaw)
      reject(&entry, fmt::format("{} in {}, since {}", entry.name(), entry.table().source, *flaw));
    return !flaw;
  }

  void reject(const Entry* entry, const std::string& words) {
    if (!contains(made_.rejected, words, &Rejection::words))
      made_.rejected.push_back({entry, words});
  }

  void use(const InputFiles& files) {
    for (const InputFile& file : files) {
      if (!contains(made_.inputs, file)) made_.inputs.push_back(file);
    }
  }

  void use(const Entry& entry) {
    made_.used.push_back(&entry);
    use({entry.part().file});
  }

  void use(const Found& found, const Labels& columns) {
    ScannedModel& model = made_.evidence.models.emplace_back(found.model);
    if (const size_t zeros = drop_zero_heads(model))
      made_.notes.push_back(fmt::format("{} zero heads of {} are left out", zeros, model.label));
    for (const std::string& name : columns) schema::complete_column(model.heads, name);
    for (const Sweeps* sweeps : sweeps_) {
      if (!sweeps->optional) schema::complete_column(model.heads, sweeps->effect);
    }
    use(model.files);
    for (const Entry* entry : found.tables) use(*entry);
  }

  void lack_measurements() {
    if (made_.lack) return;
    made_.lack = {Cause::NotMeasured, made_.rejected.empty() ? "Not measured"
                                                             : "No table can be used; left out: " +
                                                                   made_.rejected.back().words};
  }

  [[nodiscard]] const AuthorTables& authors() const {
    if (!catalogue_.authors) throw AuthorsTableMissing("The author's tables were not asked for.");
    return *catalogue_.authors;
  }

  // The author's tables that only stand beside ours may be missing.
  static void if_at_hand(const std::function<void()>& read) {
    try {
      read();
    } catch (const AuthorsTableMissing&) {
      return;
    }
  }

  const Catalogue& catalogue_;
  bool from_author_;
  Selection made_;
  std::vector<const Sweeps*> sweeps_;
  bool wants_probe_ = false;
  bool asks_for_models_ = false;
  Labels named_;
  std::pair<size_t, size_t> worst_arm_;  // its missing and its planned seeds
};

}  // namespace

Selection select(const Catalogue& catalogue, const Needs& needs, EvidenceKind kind) {
  return Selector(catalogue, needs, kind).finish();
}

}  // namespace qkspec::bench
