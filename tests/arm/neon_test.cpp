#include "qk/kernels/machine.hpp"
#include "tests/support/catch.hpp"

TEST_CASE("an ARM processor gets NEON, so that the other tests run it") {
  CHECK(qkspec::kernels::instruction_set() == "NEON");
}
