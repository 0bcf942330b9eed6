// The bridge between the Python package and the library. _core.pyi describes each function.
#include <nanobind/nanobind.h>
#include <nanobind/ndarray.h>
#include <nanobind/stl/filesystem.h>
#include <nanobind/stl/optional.h>
#include <nanobind/stl/pair.h>
#include <nanobind/stl/string.h>
#include <nanobind/stl/vector.h>

#include "bench/evidence/paper.hpp"
#include "cli/commands.hpp"
#include "qk/eig/solvers.hpp"
#include "qk/hub/http.hpp"
#include "qk/scan/attend.hpp"
#include "qk/scan/checkpoints.hpp"
#include "qk/support/build_info.hpp"
#include "qk/support/outputs.hpp"
#include "qk/support/parallel.hpp"
#include "qk/support/progress.hpp"
#include "qk/table/encoding.hpp"

namespace qkspec {
namespace {

namespace nb = nanobind;
using Unlocked = nb::call_guard<nb::gil_scoped_release>;

// The library's threads leave their messages here, and Python's own thread collects them.
class Mailbox : public Listener {
 public:
  void output(std::string_view text) override { leave("output", text); }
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

checkpoint::Source open_stack(const std::string& model, const std::string& revision,
                              const std::optional<std::string>& stack) {
  const checkpoint::Source source(model, revision);
  const auto stacks = scan::stacks_of(
      source, stack ? std::optional(checkpoint::kStacks.parse(*stack)) : std::nullopt);
  if (stacks.size() > 1)
    fail("{}: has two stacks; choose stack='encoder' or stack='decoder'", source.name);
  return stacks[0];
}

auto attend(const std::string& model, const std::string& revision,
            const std::optional<std::string>& stack, const forward::Sequence& tokens,
            const std::optional<std::string>& list) {
  auto weights = std::make_unique<std::vector<float>>();
  std::vector<spectra::HeadIndex> heads;
  {
    const nb::gil_scoped_release unlocked;
    const checkpoint::Source source = open_stack(model, revision, stack);
    const checkpoint::Architecture& a = source.architecture;
    if (list) heads = scan::parse_heads(*list, "heads");
    for (std::size_t i = 0; !list && i < a.layers * a.heads; ++i)
      heads.push_back({i / a.heads, i % a.heads});
    *weights = scan::attend(source, tokens, heads);
  }
  float* data = weights->data();
  const nb::capsule owner(weights.release(), [](void* held) noexcept {
    delete static_cast<std::vector<float>*>(held);
  });
  return std::pair(
      scan::format_heads(heads),
      nb::ndarray<nb::numpy, float>(data, {heads.size(), tokens.size(), tokens.size()}, owner));
}

Path tokenizer_file(const std::string& model, const std::string& revision) {
  const checkpoint::Source source(model, revision);
  if (const auto path = source.locate("tokenizer.json")) return *path;
  fail(
      "{}: has no tokenizer.json; "
      "save a fast tokenizer there with save_pretrained, or name another with tokenizer=",
      source.name);
}

std::string read_text(const Path& path) {
  std::string converted;
  return std::string(decode_text(read_file(path), path, converted));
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
  module.def("run", cli::dispatch, Unlocked());
  module.def("eigenvalues", eigenvalues<double>, nb::arg().noconvert(), nb::arg().noconvert(),
             nb::arg(), nb::arg(), Unlocked());
  module.def("eigenvalues", eigenvalues<float>, nb::arg().noconvert(), nb::arg().noconvert(),
             nb::arg(), nb::arg(), Unlocked());
  module.def("attend", attend, nb::arg(), nb::arg(), nb::arg().none(), nb::arg(), nb::arg().none());
  module.def("tokenizer_file", tokenizer_file, Unlocked());
  module.def("require_writable",
             [](const Path& output, const Paths& inputs) { require_writable({output}, inputs); });
  module.def("write_file",
             [](const Path& path, const std::string& text) { write_file(path, text); });
  module.def("read_text", read_text, Unlocked());
}

}  // namespace
}  // namespace qkspec

NB_MODULE(_core, module) { qkspec::define(module); }  // NOLINT(performance-unnecessary-value-param)
