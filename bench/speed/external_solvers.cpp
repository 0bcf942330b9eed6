#include "bench/speed/external_solvers.hpp"

#include <dlfcn.h>
#include <fcntl.h>
#include <unistd.h>

#include <fstream>
#include <sstream>

#include "bench/speed/peer.hpp"
#include "qk/eig/blas.hpp"
#include "qk/support/lower_case.hpp"
#include "qk/support/outputs.hpp"
#include "qk/support/parallel.hpp"
#include "qk/support/progress.hpp"

namespace qkspec::bench {
namespace {

using std::size_t;

template <class T>
std::vector<T> read_array(const Path& path) {
  const std::string bytes = read_file(path, SIZE_MAX);
  std::vector<T> values(bytes.size() / sizeof(T));
  std::copy_n(bytes.data(), values.size() * sizeof(T), reinterpret_cast<char*>(values.data()));
  return values;
}

// This is done after every timed call, so it does not wait for the disk as write_file does.
template <class T>
void write_array(const Path& path, const std::vector<T>& values) {
  std::ofstream file(path, std::ios::binary);
  file.write(reinterpret_cast<const char*>(values.data()),
             static_cast<std::streamsize>(values.size() * sizeof(T)));
  if (!file.flush()) fail("{}: cannot be written; free some space, or set TMPDIR", path.string());
}

// It starts again when it is next needed, if it has stopped.
struct Process {
  Words command;
  double timeout;
  std::unique_ptr<Peer> running{};

  Peer& peer() {
    if (!running || running->process() < 0) running = std::make_unique<Peer>(command, timeout);
    return *running;
  }
};

// The batch and its eigenvalues go through files, and the process times its own call.
Contender in_another_process(const std::string& name, const std::shared_ptr<Process>& process) {
  return {name, [process](const checkpoint::MatrixBatch& batch) -> TimedSolve {
            const auto folder = std::make_shared<TemporaryFolder>();
            write_array(folder->path / "matrices", batch.values);
            return [process, folder, order = batch.order](eig::Spectra& answer) {
              const double seconds =
                  process->peer().time_once(fmt::format("{} {}", order, folder->path.string()));
              answer = {order, read_array<std::complex<double>>(folder->path / "values")};
              // Truncating it at the next call would make some file systems write it out.
              std::filesystem::remove(folder->path / "values");
              return seconds;
            };
          }};
}

Words python_command(const std::string& solver, const PeerOptions& options) {
  return Peer::command(options.python, "eig_peer.py", {solver, std::to_string(thread_count())});
}

using BatchFunction = int(const double* matrices, size_t count, size_t order, double* values);

// Each thread takes an equal part.
std::vector<std::complex<double>> solve_in_parts(BatchFunction* solve,
                                                 const std::vector<double>& matrices,
                                                 size_t order) {
  std::vector<std::complex<double>> values(matrices.size() / order);
  const size_t count = values.size() / order;
  const size_t parts = std::min(count, thread_count());
  parallel_for(parts, [&](size_t part, size_t) {
    const size_t first = count * part / parts;
    const int status = solve(&matrices[first * order * order], count * (part + 1) / parts - first,
                             order, reinterpret_cast<double*>(&values[first * order]));
    if (status != 0) fail("qkspec_eigvals returned {}", status);
  });
  return values;
}

auto solver_in(const std::string& file) {
  void* library = open_library(file);
  if (library == nullptr) fail("is neither a .py file nor a library that loads ({})", dlerror());
  auto* batch = reinterpret_cast<BatchFunction*>(own_function(library, "qkspec_eigvals"));
  auto* dgeev = reinterpret_cast<eig::Dgeev*>(own_function(library, "dgeev_"));
  if (batch == nullptr && dgeev == nullptr)
    fail("itself exports neither qkspec_eigvals nor dgeev_; in C++, declare it extern \"C\"");
  return [batch, dgeev](const std::vector<double>& matrices, size_t order) {
    if (batch != nullptr) return solve_in_parts(batch, matrices, order);
    return solve_each(matrices, order, with_dgeev(dgeev)).values;
  };
}

void answer(int socket, const std::string& text) {
  const std::string line = printable(text) + '\n';
  if (write(socket, line.data(), line.size()) != std::ssize(line)) _exit(1);
}

void serve(int socket, const std::string& file) {
  const auto solve = solver_in(file);
  answer(socket, file);
  std::map<Path, std::vector<double>> batches;
  std::string line;
  for (char c = 0; read(socket, &c, 1) == 1;) {
    if (c != '\n') {
      line += c;
      continue;
    }
    std::istringstream request(std::exchange(line, ""));
    size_t order = 0;
    std::string folder;
    std::getline(request >> order >> std::ws, folder);
    try {
      std::vector<double>& batch = batches[folder];
      if (batch.empty()) batch = read_array<double>(Path(folder) / "matrices");
      const Stopwatch watch;
      const auto values = solve(batch, order);
      const double seconds = watch.seconds();
      write_array(Path(folder) / "values", values);
      answer(socket, fmt::format("{}", seconds));
    } catch (const std::exception& error) {
      answer(socket, std::string("!") + error.what());
    }
  }
}

}  // namespace

std::optional<Contender> python_library(const std::string& library, const PeerOptions& options) {
  const auto process = std::make_shared<Process>(
      Process{python_command(library, options), static_cast<double>(options.timeout)});
  try {
    process->peer();
  } catch (const PeerError& error) {
    if (library == "numpy")
      fail("NumPy cannot be timed: {}; give --python or QKSPEC_PYTHON a Python that has it",
           error.what());
    warn(fmt::format("skipped the peer {}: {}; make bench installs it", library, error.what()));
    return std::nullopt;
  }
  return in_another_process(library, process);
}

Contender users_solver(const Path& file, const PeerOptions& options) {
  if (!std::filesystem::is_regular_file(file))
    fail("{}: is not a file; give --peer a Python file or a shared library", file.string());
  const std::string whole = std::filesystem::absolute(file);
  const bool python = lower_case(file.extension()) == ".py";
  const auto process = std::make_shared<Process>(
      Process{python ? python_command(whole, options)
                     : Words{std::filesystem::read_symlink("/proc/self/exe"),
                             std::string(kServeLibrary), whole, std::to_string(thread_count())},
              static_cast<double>(options.timeout)});
  try {
    process->peer();
  } catch (const PeerError& error) {
    // One that crashes as it loads is entered, and fails every row.
    if (!error.stopped) fail("{}: {}", file.string(), error.what());
  }
  const std::string name = file.filename();  // libflame.so.1 is named libflame
  const size_t versioned = name.find(".so.");
  return in_another_process(
      versioned == std::string::npos ? file.stem().string() : name.substr(0, versioned), process);
}

void serve_library(const std::string& file, size_t threads) {
  // What the library prints must not be taken for an answer, nor may it read a request.
  const int socket = fcntl(STDIN_FILENO, F_DUPFD_CLOEXEC, 3);
  dup2(open("/dev/null", O_RDONLY | O_CLOEXEC), STDIN_FILENO);
  dup2(STDERR_FILENO, STDOUT_FILENO);
  setenv("OPENBLAS_NUM_THREADS", "1", 1);
  set_threads(threads);
  const eig::OneBlasThread alone;
  try {
    serve(socket, file);
  } catch (const std::exception& error) {
    answer(socket, std::string("!") + error.what());
  }
  std::fflush(nullptr);
  _exit(0);  // without waiting for any thread of the library's
}

}  // namespace qkspec::bench
