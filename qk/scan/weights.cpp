#include "qk/scan/weights.hpp"

#include <algorithm>
#include <array>

#include "qk/scan/checkpoints.hpp"
#include "qk/schema/columns.hpp"
#include "qk/spectra/null.hpp"
#include "qk/support/contains.hpp"
#include "qk/support/parallel.hpp"
#include "qk/support/progress.hpp"
#include "stats/describe.hpp"

namespace qkspec::scan {
namespace {

using spectra::Matrix;
using spectra::Spectral;
using std::size_t;

constexpr std::array<std::pair<const char*, double Spectral::*>, 4> kRatios{
    {{column::kDirFrac, &Spectral::dir_frac},
     {column::kDHead, &Spectral::d_head},
     {column::kImagMass, &Spectral::imag_mass},
     {column::kHenrici, &Spectral::henrici}}};

Matrix gaussian_factor(const checkpoint::Model& model, size_t layer, stats::Random& random) {
  Matrix factor(model.architecture.width, model.architecture.head_width);
  random.fill_normal(factor.values);
  if (model.reads_centred(layer)) spectra::centre_columns(factor);
  return factor;
}

void add_null(Row& row, const Spectral& observed, const std::vector<Spectral>& draws) {
  for (const auto& [name, member] : kRatios) {
    std::vector<double> values(draws.size());
    for (size_t i = 0; i < draws.size(); ++i) values[i] = draws[i].*member;
    const double mean = stats::mean(values);
    const double deviation = stats::standard_deviation(values);
    row.emplace_back(column::null_mean(name), mean);
    row.emplace_back(column::null_std(name), deviation);
    row.emplace_back(column::z_score(name), (observed.*member - mean) / deviation);
  }
}

}  // namespace

void WeightScanner::measure_head(spectra::HeadIndex index, Row& row, Table& eigenvalues) const {
  const size_t stream = index.layer * model_.architecture.heads + index.head;
  stats::Random untrained(options_.seed, stream, UINT64_MAX);  // apart from the null's draws
  const Matrix query = options_.untrained ? gaussian_factor(model_, index.layer, untrained)
                                          : query_factor(model_, index);
  const Matrix key = options_.untrained ? gaussian_factor(model_, index.layer, untrained)
                                        : key_factor(model_, index);
  const spectra::Core core(query, key);
  auto values = eig::eigenvalues(core.core.values, core.core.rows, options_.solver).values;
  const Spectral spectral = spectra::measure_spectrum(values, core.square_norm());
  const bool needs_shape = !options_.quick || options_.null_draws > 0;
  const spectra::Shape shape = needs_shape ? spectra::measure_shape(query, key) : spectra::Shape{};

  row = place(index);
  for (const auto& [name, member] : kRatios) row.emplace_back(name, spectral.*member);
  row.emplace_back(column::kSpectralRadius, spectral.spectral_radius);
  if (!options_.quick)
    row.insert(row.end(),
               {{column::kRank, shape.rank}, {column::kContentPosFrac, shape.content_pos_frac}});
  if (vocabulary_) {
    row.emplace_back(column::kSelfMatch, vocabulary_->self_match(query, key));
    row.emplace_back(column::kCopying,
                     vocabulary_->copying(value_factor(model_, index), output_factor(model_, index),
                                          options_.solver));
  }
  if (model_.architecture.positions == Positions::Rope) {
    const spectra::Phase phase = measure_phase(core, model_.architecture.rotary_of(index.layer));
    row.insert(row.end(), {{column::kRopeImagFrac, phase.rope_imag_frac},
                           {column::kFreqCentroid, phase.freq_centroid},
                           {column::kHiFreqDir, phase.hi_freq_dir}});
  }
  std::vector<std::complex<double>>
      drawn;  // the first draw's eigenvalues, to plot beside the head's
  if (options_.null_draws > 0) {
    const spectra::NullOptions null{spectra::frame_dimension(model_, index.layer),
                                    options_.null_draws, options_.seed, stream, options_.solver};
    add_null(row, spectral, spectra::draw_null(shape.singular_values, null));
    const Matrix first = spectra::null_core(shape.singular_values, null, 0);
    drawn = eig::eigenvalues(first.values, first.rows, options_.solver).values;
    drawn.resize(values.size());
  }

  for (auto* list : {&values, &drawn}) {
    std::sort(list->begin(), list->end(), [](auto a, auto b) {
      return std::pair(std::norm(a), a.imag()) > std::pair(std::norm(b), b.imag());
    });
  }
  for (size_t i = 0; i < values.size(); ++i) {
    Row point = place(index);
    point.insert(point.end(), {{"re", values[i].real()}, {"im", values[i].imag()}});
    if (!drawn.empty())
      point.insert(point.end(), {{"null_re", drawn[i].real()}, {"null_im", drawn[i].imag()}});
    eigenvalues.append(point);
  }
}

Table WeightScanner::measure_composition(size_t layer) {
  const size_t heads = model_.architecture.heads;
  std::vector<size_t> wanted;
  for (size_t head = 0; head < heads; ++head) {
    if (!options_.composition || contains(*options_.composition, spectra::HeadIndex{layer, head}))
      wanted.push_back(head);
  }
  Table table;
  if (wanted.empty()) return table;
  const Matrix scores = composition_.with_earlier(layer);
  for (const size_t head : wanted) {
    for (size_t source = 0; source < scores.rows; ++source) {
      const spectra::HeadIndex from{source / heads, source % heads};
      Row row = place({layer, head});
      row.insert(row.end(), {{"source_layer", static_cast<double>(from.layer)},
                             {"source_head", static_cast<double>(from.head)},
                             {column::kComposition, scores(source, head)}});
      table.append(row);
    }
  }
  return table;
}

Scan WeightScanner::measure(size_t layer) {
  if (!options_.untrained && !options_.quick && !vocabulary_) vocabulary_.emplace(model_);
  const size_t heads = model_.architecture.heads;
  std::vector<Row> rows(heads);
  std::vector<Table> eigenvalues(heads);
  parallel_for(heads, [&](size_t head, size_t) {
    try {
      measure_head({layer, head}, rows[head], eigenvalues[head]);
    } catch (const eig::MatrixError& error) {
      fail("{}: a matrix of head {}.{} {}", model_.name, layer, head, error.cause);
    }
  });
  Scan scan;
  for (size_t head = 0; head < heads; ++head) {
    scan.heads.append(rows[head]);
    scan.eigenvalues.append(eigenvalues[head]);
  }
  if (!options_.untrained && (!options_.quick || options_.composition))
    scan.composition = measure_composition(layer);
  return scan;
}

}  // namespace qkspec::scan
