#include "cli/commands.hpp"
#include "qk/support/error.hpp"

int main(int argc, char** argv) {
  return qkspec::run_main([&] { return qkspec::cli::dispatch({argv + 1, argv + argc}); });
}
