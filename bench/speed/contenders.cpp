#include "bench/speed/contenders.hpp"

#include <dlfcn.h>
#include <link.h>

#include <algorithm>
#include <cstdlib>

#include "bench/speed/external_solvers.hpp"
#include "qk/eig/dense.hpp"
#include "qk/kernels/machine.hpp"
#include "qk/support/build_info.hpp"
#include "qk/support/parallel.hpp"
#include "qk/support/progress.hpp"

#ifdef __x86_64__
namespace qkspec::eig {
bool solve_with_eigen_avx2(const double* matrix, Values values);
bool solve_with_eigen_avx512(const double* matrix, Values values);
}  // namespace qkspec::eig
#endif

namespace qkspec::bench {
namespace {

using checkpoint::MatrixBatch;

// solve(matrices, order) returns spectra of T.
template <class T>
Contender in_process(const std::string& name, Role role, auto solve) {
  const auto prepare = [solve](const MatrixBatch& batch) -> TimedSolve {
    if constexpr (std::is_same_v<T, float>) eig::require_floats(batch.values, batch.order);
    return [solve, order = batch.order,
            matrices =
                std::vector<T>(batch.values.begin(), batch.values.end())](eig::Spectra& answer) {
      const Stopwatch watch;
      const eig::SpectraOf<T> spectra = solve(std::span<const T>(matrices), order);
      const double seconds = watch.seconds();
      answer.order = order;
      answer.values.assign(spectra.values.begin(), spectra.values.end());
      answer.handed_over = spectra.handed_over;
      return seconds;
    };
  };
  return {name, prepare, role, sizeof(T) == 4};
}

Contender one_at_a_time(const std::string& name, const SolveMatrix& solve, Role role = Role::Peer) {
  return in_process<double>(name, role, [=](std::span<const double> matrices, std::size_t order) {
    return solve_each(matrices, order, solve);
  });
}

bool solve_symmetric(const double* matrix, eig::Values values) {
  eig::Matrix a(values.size(), values.size());
  std::copy_n(matrix, a.values.size(), a.values.begin());
  std::ranges::copy(eig::symmetric_eigenvalues(std::move(a)), values.begin());
  return true;
}

// The address sanitizer ends a program that asks for deep binding.
bool can_bind_deeply() { return dlsym(RTLD_DEFAULT, "__asan_init") == nullptr; }

eig::Dgeev* load_mkl() {
  if (!can_bind_deeply()) return nullptr;
  const auto named = environment("QKSPEC_MKL");
  void* library = named ? open_library(*named) : nullptr;
  if (named && (library == nullptr || dlsym(library, "MKL_Get_Version") == nullptr))
    fail("{}: does not load, or is not MKL; set QKSPEC_MKL to libmkl_rt.so, or unset it", *named);
  for (const char* name : {"libmkl_rt.so", "libmkl_rt.so.3", "libmkl_rt.so.2"}) {
    if (library == nullptr) library = open_library(name);
  }
  if (library == nullptr) return nullptr;
  return reinterpret_cast<eig::Dgeev*>(own_function(library, "dgeev_"));
}

// If the file's stem is taken, its whole name is used, and failing that its path.
void add_users_solver(std::vector<Contender>& all, const Path& file, const PeerOptions& options) {
  Contender peer = users_solver(file, options);
  for (const std::string& name : {peer.name, file.filename().string(), file.string()}) {
    if (std::ranges::find(all, name, &Contender::name) != all.end()) continue;
    peer.name = name;
    all.insert(all.end() - 2, peer);
    return;
  }
  fail("{}: is given to --peer more than once; drop one", file.string());
}

}  // namespace

Settings settings_of(PeerOptions& o) {
  return {
      {"peer", "FILE",
       "also time your own solver: a Python file that defines eigvals(stack), or a shared library that exports dgeev_ or qkspec_eigvals",
       field::file(o.files)},
      {"peer-timeout", "SECONDS", "the longest that a --peer may take on one batch",
       field::count(o.timeout, 1, 86'400)},
      {"python", "PATH",
       "the Python for a --peer (default: $QKSPEC_PYTHON, else python3); "
       "if you name one, NumPy and PyTorch are timed too",
       field::text(o.python)}};
}

SolveMatrix with_dgeev(eig::Dgeev* dgeev) {
  return [dgeev](const double* matrix, eig::Values values) {
    return eig::solve_with_dgeev(dgeev, matrix, values);
  };
}

eig::Spectra solve_each(std::span<const double> matrices, std::size_t order,
                        const SolveMatrix& solve) {
  eig::Spectra spectra{order, std::vector<std::complex<double>>(matrices.size() / order)};
  const std::size_t count = spectra.values.size() / order;
  const std::size_t share = 1 + 256 / (order * order);
  parallel_for((count + share - 1) / share, [&](std::size_t part, std::size_t) {
    for (std::size_t i = part * share; i < std::min((part + 1) * share, count); ++i) {
      if (!solve(&matrices[i * order * order], std::span(spectra.values).subspan(i * order, order)))
        throw eig::MatrixError(i, "did not converge");
    }
  });
  return spectra;
}

// Deep binding keeps a LAPACK's calls to itself from landing in OpenBLAS, which has the same names.
void* open_library(const std::string& file) {
  setenv("MKL_THREADING_LAYER", "SEQUENTIAL", 1);
  return dlopen(file.c_str(), RTLD_NOW | RTLD_LOCAL | (can_bind_deeply() ? RTLD_DEEPBIND : 0));
}

void* own_function(void* library, const char* name) {
  void* function = dlsym(library, name);
  link_map* opened = nullptr;
  Dl_info holder{};
  if (function == nullptr || dlinfo(library, RTLD_DI_LINKMAP, static_cast<void*>(&opened)) != 0 ||
      dladdr(function, &holder) == 0)
    return nullptr;
  return std::string_view(holder.dli_fname) == opened->l_name ? function : nullptr;
}

std::vector<Contender> contenders(const PeerOptions& options) {
  std::vector<Contender> all;
  for (const std::string_view name : eig::kSolvers.spellings) {
    const eig::Solver solver = eig::kSolvers.parse(name);
    if (solver == eig::Solver::Batched) continue;
    all.push_back(in_process<double>(
        std::string(name), Role::Peer,
        [solver](auto matrices, auto order) { return eig::eigenvalues(matrices, order, solver); }));
  }
#ifdef __x86_64__
  Contender& eigen = all[static_cast<std::size_t>(eig::Solver::Eigen)];
  if (kernels::instruction_set() == "AVX2")
    eigen = one_at_a_time(eigen.name, eig::solve_with_eigen_avx2);
  if (kernels::instruction_set() == "AVX-512")
    eigen = one_at_a_time(eigen.name, eig::solve_with_eigen_avx512);
#endif
  if (auto* dgeev = load_mkl()) all.push_back(one_at_a_time("mkl", with_dgeev(dgeev)));
  for (const char* library : {"numpy", "torch"}) {
    if (!options.python && !environment("QKSPEC_PYTHON")) break;
    if (const auto peer = python_library(library, options)) all.push_back(*peer);
  }
  all.push_back(one_at_a_time("lapack-symmetric", solve_symmetric, Role::Symmetric));
  all.push_back(in_process<double>("batched", Role::Ours, [](auto matrices, auto order) {
    return eig::eigenvalues(matrices, order, eig::Solver::Batched);
  }));
  all.push_back(in_process<float>("batched-single", Role::Ours, [](auto matrices, auto order) {
    return eig::eigenvalues_single(matrices, order);
  }));
  for (const Path& file : options.files) add_users_solver(all, file, options);
  return all;
}

}  // namespace qkspec::bench
