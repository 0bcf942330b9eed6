// A vocabulary in the files that Hugging Face's tokenizers read.
#pragma once

#include <array>

#include "qk/support/outputs.hpp"
#include "qk/train/data/vocabulary.hpp"

namespace qkspec::train {

inline constexpr std::array kTokenizerFiles{"vocabulary.model", "tokenizer.json",
                                            "tokenizer_config.json"};

/// Whether tokenizer.json can describe it: a unigram model, whose spaces start its words.
bool has_tokenizer_json(const Vocabulary& vocabulary);

/// The SentencePiece model itself; and the other two, if it has_tokenizer_json().
std::vector<FileContent> tokenizer_files(const Path& folder, const Vocabulary& vocabulary,
                                         std::size_t context);

}  // namespace qkspec::train
