#include "qk/forward/transformer.hpp"

#include <algorithm>
#include <cmath>

#include "qk/support/parallel.hpp"

namespace qkspec::forward {
namespace {

using std::size_t;

constexpr size_t kShareRows = 264;  // that a thread takes at once: one block of a product
constexpr size_t kSlabTokens = 2048;

// Cuts `count` things of `rows` rows in all into even shares, the same number for each thread.
std::vector<size_t> share_out(size_t count, size_t rows) {
  const size_t fit = std::max<size_t>(kShareRows * count / std::max<size_t>(rows, 1), 1);
  const size_t round = fit * thread_count();
  const size_t shares = std::min(count, (count + round - 1) / round * thread_count());
  std::vector<size_t> edges(shares + 1);
  for (size_t share = 1; share <= shares; ++share) edges[share] = count * share / shares;
  return edges;
}

}  // namespace

Transformer::Transformer(const checkpoint::Model& model) : model_(model), block_(model) {
  if (model.project_in.weight.empty()) return;
  pack(project_in_, {&model.project_in, 1});
  pack(project_out_, {&model.project_out, 1});
}

void Transformer::provide_workspaces(size_t count) {
  while (spaces_.size() < std::min(count, thread_count())) spaces_.emplace_back(model_);
}

double Transformer::logit_cost() const {
  const checkpoint::Architecture& a = model_.architecture;
  return static_cast<double>(model_.unembedding.weight.rows) /
         static_cast<double>(2 * (a.heads + a.key_heads) * a.head_width +
                             (a.names.gate.empty() ? 2 : 3) * a.mlp_width);
}

void Transformer::embed(Stream& stream, std::span<const Token> tokens) const {
  const checkpoint::Architecture& a = model_.architecture;
  const Norm norm(model_.embedding_norm, a);
  kernels::Rows narrow;
  kernels::Rows& looked_up = project_in_.columns > 0 ? narrow : stream.residual;
  stream.residual.resize(tokens.size(), a.width);
  looked_up.resize(tokens.size(), a.embedding_width);
  for (size_t i = 0; i < tokens.size(); ++i)
    model_.tokens.row_range(tokens[i], 1).read(looked_up[i].data());
  if (project_in_.columns > 0)
    multiply(stream.residual.pointers(), kernels::Write::Assign, narrow.pointers(), project_in_);
  std::vector<float> position(a.width);
  std::vector<float> type(a.width);
  model_.token_type.read(type.data());
  for (size_t i = 0, next = stream.position; i < tokens.size(); ++i) {
    const kernels::Span row = stream.residual[i];
    if (tokens[i] == a.positionless_token) {
      model_.no_position.read(position.data());
    } else if (!model_.position_table.empty()) {
      model_.position_table.row_range(next++, 1).read(position.data());
    }
    for (size_t j = 0; j < a.width; ++j)
      row[j] = row[j] * static_cast<float>(a.embedding_scale) + type[j] + position[j];
    norm(row, row);
  }
}

void Transformer::apply(size_t layer, std::span<Stream> streams) {
  block_.load(layer);
  size_t rows = 0;
  for (const Stream& stream : streams) rows += stream.residual.size();
  const std::vector<size_t> edges = share_out(streams.size(), rows);
  provide_workspaces(edges.size() - 1);
  parallel_for(edges.size() - 1, [&](size_t share, size_t worker) {
    block_.apply(streams.subspan(edges[share], edges[share + 1] - edges[share]), spaces_[worker]);
  });
}

void Transformer::read_logits(std::span<const Stream> streams, const Reader& reader) {
  const checkpoint::Architecture& a = model_.architecture;
  std::vector<kernels::ConstSpan> rows;
  for (const Stream& stream : streams) {
    for (size_t i = stream.first_read; i < stream.residual.size(); ++i)
      rows.push_back(stream.residual[i]);
  }
  const Norm norm(model_.final_norm, a);
  kernels::Rows normalised;
  normalised.resize(rows.size(), a.width);
  for (size_t i = 0; i < rows.size(); ++i) norm(normalised[i], rows[i]);
  if (project_out_.columns > 0) {
    kernels::Rows narrow;
    narrow.resize(rows.size(), a.embedding_width);
    multiply(narrow.pointers(), kernels::Write::Assign, normalised.pointers(), project_out_);
    normalised = std::move(narrow);
  }
  const std::vector<float*> inputs = normalised.pointers();

  // In whole tiles of a product, so that only the last share is filled out with idle rows.
  constexpr size_t kTile = 12;
  const size_t tiles = (rows.size() + kTile - 1) / kTile;
  std::vector<size_t> edges = share_out(tiles, tiles * kTile);
  for (size_t& edge : edges) edge = std::min(edge * kTile, rows.size());
  provide_workspaces(edges.size() - 1);
  for (size_t first = 0; first < model_.tokens.rows; first += kSlabTokens) {
    const size_t count = std::min(kSlabTokens, model_.tokens.rows - first);
    const checkpoint::Linear part{model_.unembedding.weight.row_range(first, count),
                                  model_.unembedding.bias.column_range(first, count)};
    pack(slab_, {&part, 1});
    parallel_for(edges.size() - 1, [&](size_t share, size_t worker) {
      kernels::Rows& logits = spaces_[worker].hidden;
      logits.resize(edges[share + 1] - edges[share], count);
      multiply(logits.pointers(), kernels::Write::Assign,
               std::span(inputs).subspan(edges[share], logits.size()), slab_);
      for (size_t i = 0; i < logits.size(); ++i) {
        if (a.logit_scale != 1) {
          for (float& logit : logits[i]) logit *= static_cast<float>(a.logit_scale);
        }
        if (a.logit_cap > 0) kernels::soft_cap(logits[i], static_cast<float>(a.logit_cap));
        reader(edges[share] + i, static_cast<Token>(first), logits[i]);
      }
    });
  }
}

std::vector<double> Transformer::losses(std::span<const Stream> streams,
                                        std::span<const Token> targets) {
  std::vector<double> totals(targets.size());  // log Σ exp of the logits so far
  std::vector<double> chosen(targets.size());
  read_logits(streams, [&](size_t row, Token first, kernels::ConstSpan logits) {
    const double part = kernels::log_sum_exp(logits);
    totals[row] = first == 0 ? part
                             : std::max(totals[row], part) +
                                   std::log1p(std::exp(-std::abs(totals[row] - part)));
    if (targets[row] >= first && targets[row] - first < logits.size())
      chosen[row] = logits[targets[row] - first];
  });
  for (size_t row = 0; row < totals.size(); ++row) {
    totals[row] -= chosen[row];
    if (!std::isfinite(totals[row]))
      fail("{}: its loss is NaN or infinite; use a checkpoint from before it diverged",
           model_.name);
  }
  return totals;
}

}  // namespace qkspec::forward
