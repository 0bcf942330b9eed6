#include "bench/speed/contenders.hpp"

#include <dlfcn.h>

#include <cstdlib>

#include "bench/speed/peer.hpp"
#include "qk/eig/solvers.hpp"
#include "qk/kernels/machine.hpp"
#include "qk/support/build_info.hpp"
#include "qk/support/outputs.hpp"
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
Contender in_process(const std::string& name, auto solve) {
  const auto prepare = [solve](const MatrixBatch& batch) -> Lap {
    return
        [solve, order = batch.order,
         matrices = std::vector<T>(batch.values.begin(), batch.values.end())](eig::Spectra* kept) {
          const Stopwatch watch;
          const eig::SpectraOf<T> spectra = solve(std::span<const T>(matrices), order);
          const double seconds = watch.seconds();
          if (kept != nullptr)
            *kept = {order, {spectra.values.begin(), spectra.values.end()}, spectra.handed_over};
          return seconds;
        };
  };
  return {name, prepare, sizeof(T) == 4};
}

Contender one_at_a_time(const std::string& name,
                        const std::function<bool(const double*, eig::Values)>& solve) {
  return in_process<double>(name, [=](std::span<const double> matrices, std::size_t order) {
    eig::Spectra spectra{order, std::vector<std::complex<double>>(matrices.size() / order)};
    const std::size_t count = spectra.values.size() / order;
    const std::size_t share = 1 + 256 / (order * order);
    parallel_for((count + share - 1) / share, [&](std::size_t part, std::size_t) {
      for (std::size_t i = part * share; i < std::min((part + 1) * share, count); ++i) {
        if (!solve(&matrices[i * order * order],
                   std::span(spectra.values).subspan(i * order, order)))
          throw eig::MatrixError(i, "did not converge in " + name);
      }
    });
    return spectra;
  });
}

// The batch and its eigenvalues go through files, and the script times its own call.
Contender in_python(const std::string& name, const std::shared_ptr<Peer>& peer) {
  return {name, [peer](const MatrixBatch& batch) -> Lap {
            const auto folder = std::make_shared<TemporaryFolder>();
            write_file(folder->path / "matrices",
                       {reinterpret_cast<const char*>(batch.values.data()),
                        batch.values.size() * sizeof(double)});
            return [peer, folder, order = batch.order](eig::Spectra* kept) {
              const double seconds = peer->time_once(
                  fmt::format("{} {:d} {}", order, kept != nullptr, folder->path.string()));
              if (kept == nullptr) return seconds;
              const std::string bytes = read_file(folder->path / "values", SIZE_MAX);
              *kept = {order, std::vector<std::complex<double>>(bytes.size() / 16)};
              std::ranges::copy(bytes, reinterpret_cast<char*>(kept->values.data()));
              return seconds;
            };
          }};
}

eig::Dgeev* load_mkl() {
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
  return library == nullptr ? nullptr : reinterpret_cast<eig::Dgeev*>(dlsym(library, "dgeev_"));
}

}  // namespace

std::vector<Contender> contenders(const Arguments& arguments) {
  std::vector<Contender> all;
  for (const std::string_view name : eig::kSolvers.spellings) {
    all.push_back(in_process<double>(
        std::string(name), [solver = eig::kSolvers.parse(name)](auto matrices, std::size_t order) {
          return eig::eigenvalues(matrices, order, solver);
        }));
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
  for (const char* library : {"numpy", "torch"}) {
    if (!arguments.has("python") && !environment("QKSPEC_PYTHON")) break;
    if (std::shared_ptr<Peer> peer =
            Peer::start(arguments, "eig_peer.py", {library, std::to_string(thread_count())}))
      all.insert(all.end() - 1, in_python(library, peer));
  }
  all.push_back(in_process<float>("batched-single", [](auto matrices, std::size_t order) {
    return eig::eigenvalues_single(matrices, order);
  }));
  return all;
}

}  // namespace qkspec::bench
