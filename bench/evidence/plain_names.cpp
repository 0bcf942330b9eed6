#include "bench/evidence/plain_names.hpp"

#include <array>
#include <utility>

namespace qkspec::bench {

std::string plain_name(Positions positions) {
  return std::array{"learned positions", "RoPE", "ALiBi"}.at(static_cast<std::size_t>(positions));
}

std::string plain_name(Recipe arm) {
  constexpr std::array kConstraints{"", ", kept symmetric", ", without its phase",
                                    ", with a placebo penalty", ", symmetric by design"};
  std::string name = plain_name(arm.positions) + kConstraints.at(static_cast<std::size_t>(arm.arm));
  const train::Variant usual;
  if (std::exchange(arm.variant.denominator, usual.denominator) != usual.denominator)
    name += ", exact gradient";
  if (std::exchange(arm.variant.qk_bias, usual.qk_bias) != usual.qk_bias) name += ", no biases";
  // Any other setting keeps the spelling of its option.
  Recipe plain = train::defaults_for(arm);
  plain.positions = arm.positions;
  plain.arm = arm.arm;
  const std::string rest = arm_name(arm).substr(arm_name(plain).size());
  return rest.empty() ? name : name + ',' + rest;
}

}  // namespace qkspec::bench
