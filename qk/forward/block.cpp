#include "qk/forward/block.hpp"

#include <algorithm>

#include "qk/support/parallel.hpp"

namespace qkspec::forward {
namespace {

using checkpoint::Linear;
using checkpoint::Residual;
using kernels::kPanelWidth;
using kernels::Packed;
using kernels::Rows;
using kernels::Write;
using std::size_t;

void project(Rows& out, Rows& in, const Packed& weights) {
  out.resize(in.size(), weights.columns);
  multiply(out.pointers(), Write::Assign, in.pointers(), weights);
}

// From weights that are stored output by output, as most families' are.
void pack_by_outputs(Packed& packed, std::span<const Linear> parts, size_t panel, float* vectors) {
  const size_t height = parts[0].weight.rows;  // of each
  const size_t first = panel * kPanelWidth;
  const size_t end = std::min(first + kPanelWidth, packed.columns);
  for (size_t at = first, count = 0; at < end; at += count) {
    count = std::min(end - at, height - at % height);
    parts[at / height]
        .weight.row_range(at % height, count)
        .read(&vectors[(at - first) * packed.depth]);
  }
  packed.set_panel(panel, {vectors, packed.depth, end - first});
}

// From weights that are stored input by input, as GPT-2's are, which then need no transposing.
void pack_by_inputs(Packed& packed, std::span<const Linear> parts, size_t group, float* rows) {
  const size_t first = group * kPanelWidth;
  const size_t count = std::min(kPanelWidth, packed.depth - first);
  float* to = rows;
  for (size_t input = first; input < first + count; ++input) {
    for (const Linear& part : parts) {
      part.weight.transposed().row_range(input, 1).read(to);
      to += part.weight.rows;
    }
  }
  packed.set_rows({rows, packed.columns, count}, first);
}

}  // namespace

void pack(Packed& packed, std::span<const Linear> parts) {
  const size_t height = parts[0].weight.rows;  // of each
  packed.resize(parts[0].weight.columns, parts.size() * height);
  for (size_t part = 0; part < parts.size(); ++part)
    parts[part].bias.read(&packed.bias[part * height]);
  const bool by_inputs = parts[0].weight.row_stride == 1;
  const size_t lines = by_inputs ? packed.depth : packed.columns;
  std::vector<std::vector<float>> buffers(thread_count());
  parallel_for(kernels::whole_panels(lines) / kPanelWidth, [&](size_t group, size_t worker) {
    buffers[worker].resize(kPanelWidth * (by_inputs ? packed.columns : packed.depth));
    (by_inputs ? pack_by_inputs : pack_by_outputs)(packed, parts, group, buffers[worker].data());
  });
}

void Block::load(size_t layer) {
  if (std::exchange(layer_, layer) == layer) return;
  const checkpoint::Layer& weights = model_.layers[layer];
  attention_norm_ = {weights.attention_norm, a_};
  attention_output_norm_ = {weights.attention_output_norm, a_};
  mlp_norm_ = {weights.mlp_norm, a_};
  mlp_output_norm_ = {weights.mlp_output_norm, a_};
  std::vector<Linear> heads = weights.queries;
  heads.insert(heads.end(), weights.keys.begin(), weights.keys.end());
  heads.insert(heads.end(), weights.values.begin(), weights.values.end());
  pack(qkv_, heads);
  pack(out_, {&weights.out, 1});
  if (a_.names.up.empty()) return;
  if (!weights.gate.weight.empty()) pack(gate_, {&weights.gate, 1});
  pack(up_, {&weights.up, 1});
  pack(down_, {&weights.down, 1});
}

void Block::normalise(Workspace& space, const std::vector<float*>& rows, const Norm& norm) const {
  space.normalised.resize(rows.size(), a_.width);
  for (size_t i = 0; i < rows.size(); ++i) norm(space.normalised[i], {rows[i], a_.width});
}

// rows += inputs·weights, through `norm` unless that is empty.
void Block::add(const std::vector<float*>& rows, const std::vector<float*>& inputs,
                const Packed& weights, const Norm& norm, Workspace& space) const {
  // Summed apart and added once: the stream can be a thousand times larger than its update.
  space.update.resize(rows.size(), a_.width);
  multiply(space.update.pointers(), Write::Assign, inputs, weights);
  for (size_t i = 0; i < rows.size(); ++i) {
    const kernels::Span update = space.update[i];
    norm(update, update);
    const auto scale = static_cast<float>(a_.update_scale);
    for (size_t j = 0; j < update.size(); ++j) rows[i][j] += scale * update[j];
  }
}

void Block::apply(std::span<Stream> streams, Workspace& space) const {
  std::vector<float*> rows;
  for (Stream& stream : streams)
    std::ranges::copy(stream.residual.pointers(), std::back_inserter(rows));
  const auto restart_from_norm = [&] {
    for (size_t i = 0; a_.residual == Residual::FromNorm && i < rows.size(); ++i)
      std::ranges::copy(space.normalised[i], rows[i]);
  };

  normalise(space, rows, attention_norm_);
  project(space.qkv, space.normalised, qkv_);
  space.mixed.resize(rows.size(), a_.heads * a_.head_width);
  std::vector<float*> wanted;
  std::vector<float*> mixed;
  size_t top = 0;
  for (Stream& stream : streams) {
    space.attention.run(layer_, stream, space.qkv, space.mixed, top);
    for (size_t i = layer_ + 1 == a_.layers ? stream.first_read : 0; i < stream.residual.size();
         ++i) {
      wanted.push_back(rows[top + i]);
      mixed.push_back(space.mixed[top + i].data());
    }
    top += stream.residual.size();
  }
  restart_from_norm();
  rows = wanted;

  if (a_.residual == Residual::Parallel) normalise(space, rows, mlp_norm_);
  add(rows, mixed, out_, attention_output_norm_, space);
  if (a_.names.up.empty()) return;  // attention alone
  if (a_.residual != Residual::Parallel) normalise(space, rows, mlp_norm_);
  restart_from_norm();

  const bool gated = gate_.columns > 0;
  project(space.hidden, space.normalised, up_);
  if (gated) project(space.gates, space.normalised, gate_);
  for (size_t i = 0; i < rows.size(); ++i) {
    kernels::activate(gated ? space.gates[i] : space.hidden[i], a_.activation);
    if (gated) kernels::scale_and_shift(space.hidden[i], space.gates[i].data(), nullptr);
  }
  add(rows, space.hidden.pointers(), down_, mlp_output_norm_, space);
}

}  // namespace qkspec::forward
