// A checkpoint, in one form for every family. Its weights stay in the mapped files.
#pragma once

#include "qk/checkpoint/archive.hpp"

namespace qkspec::checkpoint {

/// y = weight·x + bias, with the weight [output, input]. The bias may be empty.
struct Linear {
  View weight;
  View bias;
};

/// Empty where the family has no such norm.
struct Norm {
  std::vector<double> gain;
  std::vector<double> bias;

  [[nodiscard]] bool empty() const { return gain.empty(); }
};

struct Layer {
  Norm attention_norm;
  std::vector<Linear> queries;  // a head each
  std::vector<Linear> keys;     // a key head each
  std::vector<Linear> values;
  Norm query_norm;
  Norm key_norm;
  Linear out;

  Norm attention_output_norm;
  Norm mlp_norm;
  Linear gate;  // empty unless the MLP is gated
  Linear up;
  Linear down;
  Norm mlp_output_norm;
};

/// Measures of weights need only the heads and the embeddings; running text needs the rest too.
enum class Parts { Heads, All };

class Model {
 public:
  /// Every tensor's presence, shape and type is checked here.
  Model(const Source& source, Parts parts);

  std::string name;
  Architecture architecture;

  View tokens;          // [vocabulary, width]
  View position_table;  // from position 0
  Norm embedding_norm;
  std::vector<Layer> layers;
  Norm final_norm;
  Linear unembedding;

  [[nodiscard]] std::size_t longest_sequence() const {
    return position_table.empty() ? architecture.longest_sequence : position_table.rows;
  }

 private:
  Archive archive_;
};

}  // namespace qkspec::checkpoint
