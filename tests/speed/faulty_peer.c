// A solver that fails in another way at each order.
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

int qkspec_eigvals(const double* matrices, size_t count, size_t order, double* values) {
  static int calls = 0;
  static int sixes = 0;
  if (order == 3) raise(SIGKILL);
  if (order == 4) pause();
  if (getenv("FAULTY_PEER_TIRES") != NULL && ++calls > 4) raise(SIGKILL);
  if (order == 6 && ++sixes > 3) return 0;  // with no answer written
  puts("a line that is no answer");
  // The diagonal, which is right for triangular matrices alone.
  for (size_t i = 0; i < count * order; ++i) values[2 * i] = matrices[i * order + i % order];
  return 0;
}
