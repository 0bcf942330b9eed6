// The instruction set that the kernels run on, and its arithmetic ceiling.
#pragma once

#include <string>
#include <vector>

namespace qkspec::kernels {

/// The set in use: "AVX-512", "AVX2", "SSE4", "NEON" or "portable".
std::string instruction_set();
/// Every set that this build can run on this CPU, best first.
std::vector<std::string> instruction_sets();
/// Uses the named set from now on; an empty name restores the best. Not while kernels run.
void use_instruction_set(const std::string& name);

/// Float32 GFLOP/s of nothing but independent fused multiply-adds, on every thread at once.
double measure_fma_peak(double seconds);

}  // namespace qkspec::kernels
