// The one fact that qkspec reads from a checkpoint's tokenizer.
#pragma once

#include "qk/checkpoint/source.hpp"

namespace qkspec::checkpoint {

/// The token that the tokenizer puts before every text, such as BERT's [CLS]. If it puts none there
/// and the model's config names none of its special tokens, the one that the tokenizer's settings
/// name. Nothing if the config is to decide. Fails if the tokenizer is damaged or contradicts it.
std::optional<std::size_t> tokenizer_first_token(const Source& source);

}  // namespace qkspec::checkpoint
