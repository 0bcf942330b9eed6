#include "qk/kernels/machine.hpp"

#include <fmt/ranges.h>

#include <array>
#include <atomic>

#include "qk/support/error.hpp"
#include "qk/support/parallel.hpp"
#include "qk/support/progress.hpp"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "qk/kernels/machine.cpp"
#include <hwy/foreach_target.h>

#include "qk/kernels/vector_inl.hpp"

HWY_BEFORE_NAMESPACE();
namespace qkspec::kernels::HWY_NAMESPACE {

std::int64_t current_target() { return HWY_TARGET; }

// Returns the operations done. `sink` keeps the compiler from dropping them.
size_t burn(volatile float* sink) {
  constexpr size_t kChains = kHas32Registers ? 24 : 12;
  constexpr size_t kRounds = 100'000;
  const Vec factor = splat(*sink);
  Vec chains[kChains];
#pragma GCC unroll 24
  for (Vec& chain : chains) chain = splat(*sink);
  for (size_t round = 0; round < kRounds; ++round) {
#pragma GCC unroll 24
    for (Vec& chain : chains) chain = hn::MulAdd(chain, factor, factor);
  }
#pragma GCC unroll 24
  for (const Vec& chain : chains) *sink = lane_sum(chain);
  return 2 * kLanes * kChains * kRounds;
}

}  // namespace qkspec::kernels::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace qkspec::kernels {
namespace {

HWY_EXPORT(current_target);
HWY_EXPORT(burn);

std::string name_of(std::int64_t target) {
  if (target == HWY_SCALAR || target == HWY_EMU128) return "portable";
  if (target == HWY_NEON) return "NEON";
  return target <= HWY_AVX3 ? "AVX-512" : hwy::TargetName(target);
}

const std::vector<std::int64_t>& targets() {
  static const std::vector<std::int64_t> all = hwy::SupportedAndGeneratedTargets();
  return all;
}

}  // namespace

std::string instruction_set() { return name_of(HWY_DYNAMIC_DISPATCH(current_target)()); }

std::vector<std::string> instruction_sets() {
  std::vector<std::string> names;
  for (const std::int64_t target : targets()) names.push_back(name_of(target));
  return names;
}

void use_instruction_set(const std::string& name) {
  for (const std::int64_t target : targets()) {
    if (name.empty() || name == name_of(target)) {
      hwy::GetChosenTarget().Update(target);
      return;
    }
  }
  fail("this CPU or build has no instruction set '{}'; choose from {}", name,
       fmt::join(instruction_sets(), ", "));
}

double measure_fma_peak(double seconds) {
  std::atomic<std::size_t> operations = 0;
  const Stopwatch watch;
  parallel_for(thread_count(), [&](std::size_t, std::size_t) {
    while (watch.seconds() < seconds) {
      volatile float sink = 0.5F;
      operations += HWY_DYNAMIC_DISPATCH(burn)(&sink);
    }
  });
  return static_cast<double>(operations) / watch.seconds() / 1e9;
}

}  // namespace qkspec::kernels
#endif
