#pragma once

namespace qkspec {

/// An MLP's non-linearity. Gelu is the exact form, and GeluTanh its usual approximation.
enum class Activation { Gelu, GeluTanh, Relu, Silu };

}  // namespace qkspec
