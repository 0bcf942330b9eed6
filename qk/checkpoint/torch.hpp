#pragma once

#include "qk/checkpoint/tensor.hpp"
#include "qk/checkpoint/zip.hpp"

namespace qkspec::checkpoint {

/// The tensors of a dictionary that torch.save wrote, in its ZIP format or its legacy one. They
/// point into `bytes`, or into `inflated` if the file was compressed afterwards.
Tensors parse_torch(std::string_view bytes, const std::string& source, Inflated& inflated);

}  // namespace qkspec::checkpoint
