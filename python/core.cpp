// The module, the library's messages, and the solver.
#include "bench/evidence/paper.hpp"
#include "python/bindings.hpp"
#include "qk/eig/solvers.hpp"
#include "qk/hub/http.hpp"
#include "qk/support/build_info.hpp"
#include "qk/support/outputs.hpp"
#include "qk/support/parallel.hpp"
#include "qk/support/progress.hpp"
#include "qk/table/encoding.hpp"
#include "qk/train/data/text_files.hpp"

namespace qkspec::python {
namespace {

// The library's threads leave their messages here, and Python's own thread collects them.
class Mailbox : public Listener {
 public:
  void output(std::string_view text) override { leave("status", text); }
  void warning(std::string_view message) override { leave("warning", message); }
  void status(std::string_view line) override { leave("status", line); }
  void poll() override {
    if (stopped) fail("the work was stopped");
  }

  std::vector<std::pair<std::string, nb::bytes>> collect() {
    const std::scoped_lock lock(mutex_);
    std::vector<std::pair<std::string, nb::bytes>> letters;
    for (const auto& [kind, text] : std::exchange(letters_, {}))
      letters.emplace_back(kind, nb::bytes(text.data(), text.size()));
    return letters;
  }

  std::atomic<bool> stopped = false;

 private:
  void leave(const char* kind, std::string_view text) {
    const std::scoped_lock lock(mutex_);
    letters_.emplace_back(kind, text);
  }

  std::mutex mutex_;
  std::vector<std::pair<std::string, std::string>> letters_;
};

// Returns the index and the fault of a matrix that cannot be solved.
template <class T>
std::optional<std::pair<std::size_t, std::string>> eigenvalues(
    const nb::ndarray<const T, nb::ndim<3>, nb::c_contig, nb::device::cpu>& matrices,
    const nb::ndarray<std::complex<T>, nb::ndim<2>, nb::c_contig, nb::device::cpu>& values,
    const std::string& solver, std::size_t threads) {
  const std::size_t order = matrices.shape(1);
  if (order == 0 || matrices.shape(2) != order || values.size() * order != matrices.size())
    throw std::invalid_argument("eigenvalues: the shapes do not match");
  // PyTorch may share OpenMP with us, and with it this thread's setting.
  struct Restore {
    std::size_t count = thread_count();
    ~Restore() { set_threads(count); }
  } const restore;
  if (threads > 0) set_threads(threads);
  try {
    eig::solve_into<T>({matrices.data(), matrices.size()}, order, values.data(),
                       eig::kSolvers.parse(solver));
  } catch (const eig::MatrixError& error) {
    return std::pair(error.index, error.cause);
  }
  return std::nullopt;
}

std::string read_text(const Path& path) {
  std::string text(utf8_text(read_file(path), path));
  train::require_prose(text, path);
  return text;
}

void define(nb::module_& module) {
  const nb::exception<std::runtime_error> error(module, "Error", PyExc_ValueError);
  const nb::exception<hub::Unavailable> unavailable(module, "Unavailable", error);
  nb::class_<Mailbox>(module, "Mailbox")
      .def(nb::init<>())
      .def("collect", &Mailbox::collect)
      .def("stop", [](Mailbox& mailbox) { mailbox.stopped = true; })
      .def("open", [](Mailbox& mailbox) { Listener::current = &mailbox; })
      .def("close", [](Mailbox&) { Listener::current = nullptr; });
  module.def("version", version);
  module.def("use_data", [](const Path& folder) { bench::packaged_data = folder; });
  module.def("set_threads",
             [](const std::string& count) { set_threads(parse_count(count, "threads", 1, 1024)); });
  module.def("eigenvalues", eigenvalues<double>, nb::arg().noconvert(), nb::arg().noconvert(),
             nb::arg(), nb::arg(), Unlocked());
  module.def("eigenvalues", eigenvalues<float>, nb::arg().noconvert(), nb::arg().noconvert(),
             nb::arg(), nb::arg(), Unlocked());
  module.def("require_writable",
             [](const Path& output, const Paths& inputs) { require_writable({output}, inputs); });
  module.def("write_file",
             [](const Path& path, const std::string& text) { write_file(path, text); });
  module.def("require_ending",
             [](const Path& path, const std::string& ending) { require_ending(path, ending); });
  module.def("read_text", read_text, Unlocked());
  define_tables(module);
  define_models(module);
  define_commands(module);
}

}  // namespace
}  // namespace qkspec::python

// NOLINTNEXTLINE(performance-unnecessary-value-param)
NB_MODULE(_core, module) { qkspec::python::define(module); }
