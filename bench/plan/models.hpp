// The models of the experiment.
#pragma once

#include <array>
#include <string>
#include <vector>

#include "qk/support/positions.hpp"

namespace qkspec::bench {

using Labels = std::vector<std::string>;

/// What decides which rules apply to a stack of a model.
struct ModelKind {
  Positions positions = Positions::Ape;
  bool causal = true;
  /// Whether it is a language model with one causal stack, as all of the paper's are.
  bool decoder_only = true;
};
inline bool is_language_model(ModelKind kind) { return kind.decoder_only; }
inline bool is_any_stack(ModelKind /*kind*/) { return true; }

enum class ModelSet { Small, Paper, Both };
inline constexpr Names<ModelSet, 2> kModelSets{"set of models", {"small", "paper"}};

struct PlannedModel {
  ModelSet set;
  const char*
      label;  // in the names of checks and of the author's files; empty if it has none there
  const char* hub_name;
  const char* revision;
  const char* family;
  Positions positions;
  std::size_t layers;
  std::size_t heads;  // in a layer
  double parameters;  // in millions
  double download;    // in MB

  [[nodiscard]] bool in(ModelSet wanted) const { return set == wanted || set == ModelSet::Both; }
};

// clang-format off
/// The paper's seven in its order, the smaller of its two checkpoint series, and five of ours.
inline constexpr std::array<PlannedModel, 13> kModels{{
    {ModelSet::Both, "gpt2", "openai-community/gpt2", "607a30d783dfa663caf39e06633721c8d4cfcd7e", "gpt2", Positions::Ape, 12, 12, 124, 548},
    {ModelSet::Paper, "opt-1.3b", "facebook/opt-1.3b", "main", "opt", Positions::Ape, 24, 32, 1316, 2630},
    {ModelSet::Paper, "gpt-neo-1.3b", "EleutherAI/gpt-neo-1.3B", "main", "gpt_neo", Positions::Ape, 24, 16, 1316, 5310},
    {ModelSet::Paper, "bloom-1b1", "bigscience/bloom-1b1", "main", "bloom", Positions::Alibi, 24, 16, 1065, 2130},
    {ModelSet::Both, "pythia-410m", "EleutherAI/pythia-410m", "9879c9b5f8bea9051dcb0e68dff21493d67e9d4f", "gpt_neox", Positions::Rope, 24, 16, 405, 911},
    {ModelSet::Both, "pythia-1.4b", "EleutherAI/pythia-1.4b", "fedc38a16eea3bd36a96b906d78d11d2ce18ed79", "gpt_neox", Positions::Rope, 24, 16, 1415, 2930},
    {ModelSet::Paper, "llama-3-8b", "meta-llama/Meta-Llama-3-8B", "main", "llama", Positions::Rope, 32, 32, 8030, 16060},
    {ModelSet::Small, "pythia-160m", "EleutherAI/pythia-160m", "50f5173d932e8e61f858120bcb800b97af589f46", "gpt_neox", Positions::Rope, 12, 12, 162, 375},
    {ModelSet::Small, "", "distilbert/distilgpt2", "2290a62682d06624634c1f46a6ad5be0f47f38aa", "gpt2", Positions::Ape, 6, 12, 82, 353},
    {ModelSet::Small, "", "EleutherAI/gpt-neo-125m", "21def0189f5705e2521767faed922f1f15e7d7db", "gpt_neo", Positions::Ape, 12, 12, 125, 526},
    {ModelSet::Small, "", "HuggingFaceTB/SmolLM2-135M-Instruct", "12fd25f77366fa6b3b4b768ec3050bf629380bac", "llama", Positions::Rope, 30, 9, 135, 269},
    {ModelSet::Small, "", "EleutherAI/pythia-70m", "a39f36b100fe8a5377810d56c3f4789b9c53ac42", "gpt_neox", Positions::Rope, 6, 8, 70, 166},
    {ModelSet::Small, "", "microsoft/phi-1_5", "77aa61eeac94fbf33d492b9f2744c98b42d5b5eb", "phi", Positions::Rope, 24, 32, 1418, 2837},
}};
/// For the question causal-mask: eight encoders, and BART with its two stacks.
inline constexpr std::array<PlannedModel, 9> kEncoders{{
    {ModelSet::Small, "", "google-bert/bert-base-uncased", "86b5e0934494bd15c9632b12f734a8a67f723594", "bert", Positions::Ape, 12, 12, 110, 440},
    {ModelSet::Small, "", "google-bert/bert-base-cased", "cd5ef92a9fb2f889e972770a36d4ed042daf221e", "bert", Positions::Ape, 12, 12, 109, 436},
    {ModelSet::Small, "", "google-bert/bert-base-multilingual-cased", "3f076fdb1ab68d5b2880cb87a0886f315b8146f8", "bert", Positions::Ape, 12, 12, 179, 714},
    {ModelSet::Small, "", "distilbert/distilbert-base-uncased", "12040accade4e8a0f71eabdb258fecc2e7e948be", "distilbert", Positions::Ape, 6, 12, 67, 268},
    {ModelSet::Small, "", "FacebookAI/roberta-base", "e2da8e2f811d1448a5b465c236feacd80ffbac7b", "roberta", Positions::Ape, 12, 12, 125, 499},
    {ModelSet::Small, "", "FacebookAI/xlm-roberta-base", "e73636d4f797dec63c3081bb6ed5c7b0bb3f2089", "xlm-roberta", Positions::Ape, 12, 12, 279, 1116},
    {ModelSet::Small, "", "answerdotai/ModernBERT-base", "8949b909ec900327062f0ebf497f51aef5e6f0c8", "modernbert", Positions::Rope, 22, 12, 150, 599},
    {ModelSet::Small, "", "facebook/bart-large-cnn", "37f520fa929c961707657b28798b30c003dd100b", "bart", Positions::Ape, 12, 16, 406, 1625},
    {ModelSet::Small, "", "sentence-transformers/all-MiniLM-L6-v2", "1110a243fdf4706b3f48f1d95db1a4f5529b4d41", "bert", Positions::Ape, 6, 12, 23, 91},
}};
// clang-format on

/// The labels of the language models, and of those and the encoders.
Labels language_models();
Labels planned_models();
Labels seven_models();
/// Those of the seven that have RoPE.
Labels rope_models();
inline Labels checkpoint_series() { return {"pythia-410m", "pythia-160m"}; }

/// The paper's label for a model, or else its name.
std::string label_of(const std::string& hub_name);
/// Finds a language model by its label. Null for one outside the plan.
const PlannedModel* find_model(const std::string& label);
/// Finds a model among the encoders too.
const PlannedModel* find_planned(const std::string& label);

}  // namespace qkspec::bench
