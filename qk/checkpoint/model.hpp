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
  Norm query_norm;  // with an entry for each coordinate of each head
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
  Model(Source from, Parts parts);

  Source source;
  std::string name;
  Architecture architecture;

  View tokens;          // [vocabulary, embedding width]
  View position_table;  // from position 0
  View no_position;     // the row of the positionless token
  View token_type;      // the first, which every token gets
  Linear project_in;
  Norm embedding_norm;
  std::vector<Layer> layers;
  Norm final_norm;
  Linear project_out;
  Linear unembedding;  // empty if the model does not predict the next token

  /// A sentence for each part of the checkpoint that is no part of the model, and is unused.
  std::vector<std::string> unread;

  [[nodiscard]] bool predicts() const { return !unembedding.weight.empty(); }
  [[nodiscard]] std::size_t longest_sequence() const {
    return position_table.empty() ? architecture.longest_sequence : position_table.rows;
  }
  /// The norm whose output a layer's attention reads; empty if it reads the bare stream.
  [[nodiscard]] const Norm& norm_before(std::size_t layer) const {
    return layer == 0 && layers[0].attention_norm.empty() ? embedding_norm
                                                          : layers[layer].attention_norm;
  }
  [[nodiscard]] bool reads_centred(std::size_t layer) const {
    return architecture.centres() && !norm_before(layer).empty();
  }

 private:
  Archive archive_;
};

}  // namespace qkspec::checkpoint
