// What else in a checkpoint tells its family, beside the config's `model_type`.
#pragma once

#include "qk/checkpoint/config.hpp"
#include "qk/checkpoint/tensor.hpp"

namespace qkspec::checkpoint {

/// The supported family of the class that `architectures` names. Each of these is empty if it
/// cannot tell.
std::string family_by_class(const Config& config);
/// By the name of a class, such as "LlamaForCausalLM".
std::string family_of_class(std::string name);
/// By a prefix of the tensors' names that only one family uses, such as "roberta.".
std::string family_by_prefix(const Tensors& tensors);
/// By the modules of the first layer. Families that share their names give the best known one.
std::string family_by_modules(const Tensors& tensors);

/// The most likely `model_type` for a config that has none. There may be no tensors.
std::string guess_family(const Config& config, const Tensors& tensors);

/// Whether the two are read in the same way, as RoBERTa and XLM-R are.
bool same_family(const std::string& a, const std::string& b);

}  // namespace qkspec::checkpoint
