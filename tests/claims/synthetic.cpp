#include "tests/claims/synthetic.hpp"

#include <cmath>
#include <numeric>
#include <sstream>

#include "bench/claims/all.hpp"
#include "bench/harness/judge.hpp"
#include "qk/support/contains.hpp"
#include "qk/table/csv.hpp"
#include "stats/random.hpp"

namespace qkspec::test {
namespace {

using std::size_t;

constexpr const char* kGpt2 = "openai-community/gpt2";
constexpr const char* kPythia = "EleutherAI/pythia-410m";

// `prev` falls from the first head to the last, and the other measures follow it with noise.
Table model(const std::string& name, const std::string& family, bool rotary, size_t layers,
            size_t heads) {
  stats::Random random(std::accumulate(name.begin(), name.end(), size_t{0}), layers);
  Table table;
  for (size_t i = 0; i < layers * heads; ++i) {
    const double u = 1 - static_cast<double>(i) / static_cast<double>(layers * heads);
    const auto near = [&](double value, double noise) { return value + noise * random.normal(); };
    const double phase = near(u, 0.02);
    const size_t layer = i / heads;
    table.append({{"model", name},
                  {"revision", "main"},
                  {"family", family},
                  {"positions", rotary ? "rope" : "ape"},
                  {"layer", static_cast<double>(layer)},
                  {"head", static_cast<double>(i % heads)},
                  {"prev", u},
                  {"dup", 1 - u},
                  {"ind", 1 - u},
                  {"copying", std::abs(u - 0.5)},
                  {"icl_score", -10.0},
                  {"D_head", near(rotary ? phase : 1 - u, 0.05)},
                  {"dir_frac", near(u, 0.3)},
                  {"imag_mass", near(u, 0.1)},
                  {"content_pos_frac", near(-u, 0.1)},
                  {"rope_imag_frac", rotary ? phase : kMissing},
                  {"freq_centroid", near(0, 1)},
                  {"spectral_radius", rotary ? 2 - phase : 1 + phase},
                  {"dir_frac_null_mean", 0.707},
                  {"D_head_null_mean", 0.608},
                  {"dir_frac_z", 5.0},
                  {"D_head_z", 1.0}});
  }
  return table;
}

Table effects(const Table& heads, const Row& sources) {
  Table table;
  for (const char* name : {"model", "revision", "layer", "head"}) table.add(heads.column(name));
  table.set("sequences", std::vector(heads.rows(), 200.0));
  table.set("baseline", std::vector(heads.rows(), 0.5));
  for (const auto& [effect, source] : sources)
    table.set(effect, heads.numbers(std::get<std::string>(source)));
  return table;
}

Table composition() {
  Table table;
  for (const auto& [layer, head] : {std::pair{5.0, 1.0}, {5.0, 5.0}, {6.0, 9.0}}) {
    for (int source = 0; source < 12 * layer; ++source) {
      table.append({{"model", kGpt2},
                    {"revision", "main"},
                    {"layer", layer},
                    {"head", head},
                    {"source_layer", std::floor(source / 12.0)},
                    {"source_head", std::fmod(source, 12.0)},
                    {"k_composition", 1.0 / (1 + source)}});
    }
  }
  return table;
}

void add_series(Tables& tables) {
  for (const auto& [step, shift] :
       {std::pair{0, 0.0}, {256, 0.0}, {512, 0.0}, {1000, 0.05}, {2000, 0.2}, {143000, 0.3}}) {
    Table& table = tables[fmt::format("step{}", step)] = model(kPythia, "gpt_neox", true, 24, 16);
    table.set("revision", std::vector(table.rows(), fmt::format("step{}", step)));
    edit(table, "D_head", [shift = shift](double value, size_t) { return value - shift; });
    if (step >= 1000) continue;
    fill(table, "prev", 0.01);
    fill(table, "icl_score", 0);
    negate(table, "rope_imag_frac");
  }
}

}  // namespace

Table synthetic_run(const std::string& arm, size_t seed, double formed, double last,
                    double sharpening) {
  std::istringstream words(arm);
  Row labels;
  for (std::string word; words >> word;) {
    const size_t mark = word.find('=');
    labels.emplace_back(labels.empty()       ? "positions"
                        : labels.size() == 1 ? "arm"
                                             : word.substr(0, mark),
                        word.substr(mark + 1));
  }
  const bool penalised =
      arm.find(" free") == std::string::npos && arm.find(" tied") == std::string::npos;
  Table table;
  for (int index = 0; 100 * index <= last; ++index) {
    const double step = 100.0 * index;
    Row row = labels;
    row.insert(row.end(), {{"seed", static_cast<double>(seed)},
                           {"step", step},
                           {"prev_best", step < formed ? 0.1 : 0.9},
                           {"ind_best", step < formed ? 0.1 : 0.9},
                           {"ce_pred", step < formed                ? 3.0
                                       : step < formed + sharpening ? 2.0
                                                                    : 0.23},
                           {"penalty", penalised ? 1e-4 : kMissing}});
    for (size_t head = 0; head < 8; ++head)
      row.emplace_back(fmt::format("prev_{}_{}", head / 4, head % 4), head == 2 ? 0.9 : 0.1);
    row.insert(row.end(), {{"dir_frac_0_2", 0.004},
                           {"rope_imag_frac_0_2", arm == "rope imag" ? 0.005 : 0.52}});
    for (size_t back = 0; back < 9; ++back)
      row.emplace_back(fmt::format("kernel_back{}_0_2", back), back == 1 ? 5.0 : 1.0);
    table.append(row);
  }
  return table;
}

void set_arm(Tables& tables, const std::string& arm, const std::vector<double>& formed,
             double sharpening, double last) {
  const bool in_grid = arm == "ape sym denominator=live" ||
                       contains(bench::kGrid, arm, [](const auto& one) { return arm_name(one); });
  const size_t seeds = in_grid && formed.size() == 5 ? 15 : formed.size();
  for (size_t seed = 0; seed < 15; ++seed) {
    const std::string name = fmt::format("{} {}", arm, seed);
    tables.erase(name);
    if (seed < seeds)
      tables[name] = synthetic_run(arm, seed, formed[seed % formed.size()], last, sharpening);
  }
}

Tables synthetic_tables() {
  Tables tables{{"gpt2", model(kGpt2, "gpt2", false, 12, 12)},
                {"pythia-410m", model(kPythia, "gpt_neox", true, 24, 16)},
                {"composition", composition()}};
  for (const std::string name : {"rope-1", "rope-2", "ape-1", "ape-2", "ape-3"})
    tables[name] = model(name, name, name[0] == 'r', 4, 8);
  Table& untrained = tables["untrained"] = tables["gpt2"];
  untrained.set("revision", std::vector<std::string>(untrained.rows(), "untrained"));
  fill(untrained, "D_head", 0.61);
  tables["effects-pythia"] = effects(tables["pythia-410m"], {{"dInd_rope", "prev"}});
  tables["effects-gpt2"] =
      effects(tables["gpt2"], {{"dICL_sym", "ind"}, {"dCE_anti", "prev"}, {"dCE_sym", "prev"}});
  fill(tables["effects-gpt2"], "dCE_sym", 0.01);
  add_series(tables);
  for (const auto& [arm, mean] : {std::pair{"ape free", 600},
                                  {"ape sym", 1700},
                                  {"rope free", 900},
                                  {"rope sym", 1500},
                                  {"rope imag", 1300}}) {
    set_arm(tables, arm, around(mean));
  }
  return tables;
}

Table lookalike(Table heads, const std::string& name) {
  stats::Random random(std::accumulate(name.begin(), name.end(), size_t{0}), 0);
  heads.set("model", std::vector(heads.rows(), name));
  edit(heads, "D_head", [&](double value, size_t) { return value + 0.002 * random.normal(); });
  return heads;
}

Tables every_20_steps(Tables tables) {
  for (auto& [name, table] : tables) {
    if (!table.has("ce_pred")) continue;
    std::vector<size_t> rows(5 * table.rows() - 4);
    for (size_t row = 0; row < rows.size(); ++row) rows[row] = row / 5;
    table = table.select(rows);
    edit(table, "step", [](double, size_t row) { return 20 * static_cast<double>(row); });
  }
  return tables;
}

void edit(Table& table, const std::string& column,
          const std::function<double(double, size_t)>& change) {
  std::vector<double> values = table.numbers(column);
  for (size_t row = 0; row < values.size(); ++row) values[row] = change(values[row], row);
  table.set(column, values);
}

void fill(Table& table, const std::string& column, double value) {
  edit(table, column, [=](double, size_t) { return value; });
}

Table without(const Table& table, const std::string& column) {
  Table rest;
  for (const Column& kept : table.columns()) {
    if (kept.name != column) rest.add(kept);
  }
  return rest;
}

void negate(Table& table, const std::string& column) {
  edit(table, column, [](double value, size_t) { return -value; });
}

Workbench::Workbench() : data("QKSPEC_DATA", scratch / "data") {
  for (const std::string name : {"printed.csv", "author-tables.csv"})
    write_file(scratch / "data" / name, read_file(source_path("data/" + name)));
  write_file(scratch / "data/expected.csv", "claim,evidence,outcome\n");
}

Path Workbench::save(const Tables& tables) {
  Path folder = scratch / std::to_string(++folders);
  std::filesystem::create_directory(folder);
  for (const auto& [name, table] : tables) write_file(folder / (name + ".csv"), to_csv(table));
  return folder;
}

bench::Verdict Workbench::judge(const std::string& claim, const Tables& own, const Tables& live) {
  return test::judge({{"claim", {claim}},
                      {"evidence", {"own"}},
                      {"own-tables", {save(own)}},
                      {"live-tables", {save(live)}}})
      .at(0);
}

std::vector<bench::Verdict> judge(const std::map<std::string, std::vector<std::string>>& options) {
  const Arguments arguments{{}, options};
  return bench::Judge(parsed<bench::JudgeOptions>(arguments))
      .judge(bench::select_claims(arguments.all("claim")));
}

const bench::Check& check_named(const bench::Verdict& verdict, std::string_view name) {
  for (const bench::Check& check : verdict.checks) {
    if (check.name == name) return check;
  }
  fail("{} has no check '{}'", verdict.claim, name);
}

}  // namespace qkspec::test
