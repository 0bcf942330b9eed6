// Float32 kernels on one row of any length.
#pragma once

#include <span>

#include "qk/support/activation.hpp"

namespace qkspec::kernels {

using Span = std::span<float>;
using ConstSpan = std::span<const float>;

/// out = (x − its mean, if `centre`)·s, and returns s = 1/√(mean square + epsilon). `out` may be
/// `x`.
float standardise(Span out, ConstSpan x, bool centre, float epsilon);

/// x = x·gain + bias, where the bias may be null.
void scale_and_shift(Span x, const float* gain, const float* bias);

void activate(Span x, Activation activation);

/// x = cap·tanh(x/cap).
void soft_cap(Span x, float cap);

/// log Σ exp(x), for finite x.
double log_sum_exp(ConstSpan x);

void softmax(Span out, ConstSpan x);

}  // namespace qkspec::kernels
