// The one fact that qkspec reads from a checkpoint's tokenizer.
#pragma once

#include "qk/checkpoint/source.hpp"

namespace qkspec::checkpoint {

/// The token that the tokenizer puts before every text, such as BERT's [CLS]. Nothing if it puts
/// none there, or if its files cannot be had.
std::optional<std::size_t> tokenizer_first_token(const Source& source);

}  // namespace qkspec::checkpoint
