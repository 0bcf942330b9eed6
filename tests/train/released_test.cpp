// The paper's task keeps the bits that release 0.1.0 gave, so that its saved runs carry on exactly.
#include <hwy/highway.h>

#include "qk/kernels/machine.hpp"
#include "qk/support/digest.hpp"
#include "qk/train/source.hpp"
#include "tests/support/catch.hpp"
#include "tests/support/support.hpp"

namespace qkspec::test {
namespace {

using namespace train;

TEST_CASE("four steps on the paper's task give the released parameters, bit for bit",
          "[.released]") {
  // Other instruction sets, and later releases of Highway, add across a vector in another order.
  if (std::ranges::count(kernels::instruction_sets(), "AVX2") == 0 ||
      HWY_MAJOR * 100 + HWY_MINOR != 100)
    skip("the test of the released bits, which are those of AVX2 under Highway 1.0");
  // SHA-256 of the parameters in the state that the release saved.
  const std::vector<std::pair<Recipe, std::string>> released{
      {{Positions::Ape, Arm::Sym, 1}, "ac17ce8f44049233"},
      {{Positions::Ape, Arm::Tied, 1}, "6290f081cfab7a24"},
      {{Positions::Rope, Arm::Imag, 1, {.streams = Streams::Paper}}, "b8172ba89f245a55"},
      {{Positions::Rope,
        Arm::Placebo,
        1,
        {.denominator = Denominator::Live, .qk_bias = QkBias::Off}},
       "837aa2a2bd9c905c"},
      {{Positions::Alibi, Arm::Free, 1}, "478167e25cfde9c6"}};
  kernels::use_instruction_set("AVX2");
  for (const auto& [recipe, digest] : released) {
    CAPTURE(identity_of(recipe));
    Trainer trainer(recipe);
    const Source source = task_source(recipe);
    for (std::size_t step = 0; step < 4; ++step) trainer.step(source.batch(step));
    const Aligned<float>& values = trainer.parameters.values;
    CHECK(sha256({reinterpret_cast<const char*>(values.data()), values.size() * sizeof(float)})
              .substr(0, 16) == digest);
  }
  kernels::use_instruction_set("");
}

}  // namespace
}  // namespace qkspec::test
