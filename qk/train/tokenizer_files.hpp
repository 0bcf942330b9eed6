// A vocabulary in the files that Hugging Face's tokenizers read.
#pragma once

#include <array>

#include "qk/support/outputs.hpp"
#include "qk/train/data/text_files.hpp"
#include "qk/train/data/vocabulary.hpp"

namespace qkspec::train {

inline constexpr std::array kTokenizerFiles{"vocabulary.model", "tokenizer.json",
                                            "tokenizer_config.json"};

/// Fails if tokenizer.json would give these texts other ids than the vocabulary does.
void require_same_tokens(const Vocabulary& vocabulary, const TextFiles& files);

/// The SentencePiece model itself, tokenizer_config.json, and tokenizer.json if its rules have one.
std::vector<FileContent> tokenizer_files(const Path& folder, const Vocabulary& vocabulary,
                                         std::size_t context);

}  // namespace qkspec::train
