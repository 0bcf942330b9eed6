// A checkpoint, in one form for every family. Its weights stay in the mapped files.
#pragma once

#include "qk/checkpoint/architecture.hpp"
#include "qk/checkpoint/archive.hpp"

namespace qkspec::checkpoint {

/// y = weight·x + bias, with the weight [output, input]. The bias may be empty.
struct Linear {
  View weight;
  View bias;
};

struct Norm {
  std::vector<double> gain;
  std::vector<double> bias;
};

struct Layer {
  Norm attention_norm;
  std::vector<Linear> queries;  // a head each
  std::vector<Linear> keys;
  std::vector<Linear> values;
  Linear out;
};

class Model {
 public:
  /// `source` is a folder, or else a hub name; an empty revision is "main". Every tensor's
  /// presence, shape and type is checked here.
  Model(const std::string& source, const std::string& wanted_revision);

  std::string name;  // the full hub name, or the folder's name
  std::string revision;
  /// The hub's commit; for a folder, a digest of its config and its files' sizes and times.
  std::string version;
  Path folder;  // where its files are
  Architecture architecture;

  View tokens;  // [vocabulary, width]
  std::vector<Layer> layers;
  Norm final_norm;
  Linear unembedding;

 private:
  void bind();
  std::optional<Archive> archive_;
};

}  // namespace qkspec::checkpoint
