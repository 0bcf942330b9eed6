// A trained model as a Hugging Face folder. A language model is a gpt_neox under `rope` and a gpt2
// under `ape`. Any other model is of the family qkspec_toy, which only qkspec reads.
#pragma once

#include "qk/support/outputs.hpp"
#include "qk/train/parameters.hpp"

namespace qkspec::train {

class Vocabulary;

/// What export_model would write. Fails if that would replace a model that qkspec did not save.
Paths exported_files(const Path& folder);
/// Fails if the folder has another run's model or checkpoints, or this run's model from a step
/// after `last_step`.
void require_own_folder(const Path& folder, const Recipe& recipe, std::size_t last_step,
                        bool resumed);
/// "folder/checkpoint-300".
Path checkpoint_folder(const Path& folder, std::size_t step);

/// Writes config.json and model.safetensors, and for a language model its tokenizer.
void export_model(const Path& folder, const Parameters& parameters,
                  const Vocabulary* vocabulary = nullptr, std::size_t step = 0);

}  // namespace qkspec::train
