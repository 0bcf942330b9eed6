// A solver for the race, which knows only matrices of order 2:
//   cc -O2 -shared -fPIC closed_form.c -o closed_form.so -lm
//   bench-eigen --peer closed_form.so --table
#include <math.h>
#include <stddef.h>

// `matrices` holds `count` matrices, each row by row. For each, `values` gets `order` eigenvalues
// in any order, as a real part and then an imaginary part. Returns 0 if it solved them all.
int qkspec_eigvals(const double* matrices, size_t count, size_t order, double* values) {
  if (order != 2) return 1;
  for (const double* a = matrices; a < matrices + 4 * count; a += 4, values += 4) {
    const double mean = (a[0] + a[3]) / 2;
    const double square = (a[0] - mean) * (a[0] - mean) + a[1] * a[2];
    const double re = square > 0 ? sqrt(square) : 0;
    const double im = square < 0 ? sqrt(-square) : 0;
    values[0] = mean + re;
    values[1] = im;
    values[2] = mean - re;
    values[3] = -im;
  }
  return 0;
}
