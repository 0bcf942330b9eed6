#include "bench/speed/contenders.hpp"

#include <dlfcn.h>

#include <cstdlib>

#include "qk/eig/backends.hpp"
#include "qk/kernels/machine.hpp"
#include "qk/support/build_info.hpp"
#include "qk/support/parallel.hpp"

#ifdef __x86_64__
namespace qkspec::eig {
bool solve_with_eigen_avx2(const double* matrix, Values values);
bool solve_with_eigen_avx512(const double* matrix, Values values);
}  // namespace qkspec::eig
#endif

namespace qkspec::bench {
namespace {

Contender one_at_a_time(const std::string& name,
                        const std::function<bool(const double*, eig::Values)>& solve) {
  return {name, [=](std::span<const double> matrices, std::size_t order) {
            eig::Spectra spectra{order, std::vector<std::complex<double>>(matrices.size() / order)};
            parallel_for(spectra.values.size() / order, [&](std::size_t i, std::size_t) {
              if (!solve(&matrices[i * order * order],
                         std::span(spectra.values).subspan(i * order, order))) {
                throw eig::MatrixError(i, "did not converge in " + name);
              }
            });
            return spectra;
          }};
}

decltype(dgeev_)* load_mkl() {
  // The address sanitizer ends a program that asks for deep binding.
  if (dlsym(RTLD_DEFAULT, "__asan_init") != nullptr) return nullptr;
  setenv("MKL_THREADING_LAYER", "SEQUENTIAL", 1);
  // Deep binding keeps MKL's calls to itself from landing in OpenBLAS, which has the same names.
  constexpr int kMode = RTLD_NOW | RTLD_LOCAL | RTLD_DEEPBIND;
  const auto named = environment("QKSPEC_MKL");
  void* library = named ? dlopen(named->c_str(), kMode) : nullptr;
  if (named && library == nullptr)
    fail("{}: does not load; set QKSPEC_MKL to libmkl_rt.so, or unset it", *named);
  for (const char* name : {"libmkl_rt.so", "libmkl_rt.so.3", "libmkl_rt.so.2"}) {
    if (library == nullptr) library = dlopen(name, kMode);
  }
  return library == nullptr ? nullptr
                            : reinterpret_cast<decltype(dgeev_)*>(dlsym(library, "dgeev_"));
}

}  // namespace

std::vector<Contender> contenders() {
  std::vector<Contender> all;
  for (const std::string_view name : eig::kSolvers.spellings) {
    all.push_back({std::string(name), [name](std::span<const double> matrices, std::size_t order) {
                     return eig::eigenvalues(matrices, order, eig::kSolvers.parse(name));
                   }});
  }
#ifdef __x86_64__
  Contender& eigen = all[static_cast<std::size_t>(eig::Solver::Eigen)];
  if (kernels::instruction_set() == "AVX2")
    eigen = one_at_a_time(eigen.name, eig::solve_with_eigen_avx2);
  if (kernels::instruction_set() == "AVX-512")
    eigen = one_at_a_time(eigen.name, eig::solve_with_eigen_avx512);
#endif
  if (auto* dgeev = load_mkl()) {
    all.insert(all.end() - 1,
               one_at_a_time("mkl", [dgeev](const double* matrix, eig::Values values) {
                 return eig::solve_with_dgeev(dgeev, matrix, values);
               }));
  }
  return all;
}

}  // namespace qkspec::bench
