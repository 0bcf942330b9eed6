// The eigenvalue solver in another program.
#include <iostream>
#include <qk/eig/eig.hpp>

int main() {
  const std::vector<double> matrices{0, -2, 2, 0,   // a quarter turn, doubled
                                     3, 1,  0, 5};  // triangular
  const qkspec::eig::Spectra spectra = qkspec::eig::eigenvalues(matrices, 2);
  for (std::size_t matrix = 0; matrix < 2; ++matrix) {
    for (const std::complex<double> value : spectra.of(matrix)) std::cout << value << ' ';
  }
  std::cout << '\n';
}
