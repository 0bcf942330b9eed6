// Scans, ablations, attention and operators, of models that are named or held in memory.
#include "python/bindings.hpp"
#include "qk/scan/ablate.hpp"
#include "qk/scan/attend.hpp"
#include "qk/scan/behaviour.hpp"
#include "qk/scan/checkpoints.hpp"
#include "qk/scan/scan.hpp"
#include "qk/support/progress.hpp"

namespace qkspec::python {
namespace {

using checkpoint::Source;
using Bytes = nb::ndarray<const std::uint8_t, nb::ndim<1>, nb::c_contig, nb::device::cpu>;
// A name, a type, a shape and the values.
using Tensor = std::tuple<std::string, std::string, std::vector<std::size_t>, Bytes>;
// A name, a revision, an origin, a config, the tensors, which live as long as this does, and
// whether the model has been verified.
using Weights =
    std::tuple<std::string, std::string, std::string, std::string, std::vector<Tensor>, bool>;
using GivenModel = std::variant<std::string, Weights>;

template <class Work>
std::invoke_result_t<Work> unlocked(const Work& work) {
  const nb::gil_scoped_release release;
  return work();
}

Source source_of(const Weights& weights) {
  const auto& [name, revision, origin, config, tensors, verified] = weights;
  checkpoint::ModelInMemory model{name, config, {}, revision, origin, verified};
  for (const auto& [key, type, shape, bytes] : tensors) {
    checkpoint::Tensor& tensor = model.tensors[key];
    tensor.type_name = type;
    tensor.shape = shape;
    tensor.data = reinterpret_cast<const char*>(bytes.data());
    const auto known = tensor.type();
    if (known && checkpoint::extent(shape, size_of(*known)) != bytes.size())
      fail("{}: tensor '{}' does not fill its shape; load the model again", name, key);
  }
  return Source(std::move(model));
}

// Puts the names into the options, and returns the other models.
std::vector<Source> sort_models(const std::vector<GivenModel>& models, auto& options) {
  std::vector<Source> in_memory;
  for (const GivenModel& model : models) {
    if (const auto* name = std::get_if<std::string>(&model)) {
      options.models.push_back(*name);
    } else {
      in_memory.push_back(source_of(std::get<Weights>(model)));
    }
  }
  if (models.empty()) fail("the list of models is empty; give at least one");
  if (!in_memory.empty() && !options.revisions.empty())
    warn("revision is not used for a model in memory");
  return in_memory;
}

std::map<std::string, Measured> scan_models(const std::vector<GivenModel>& models,
                                            const Keywords& keywords, const scan::Sequences& tokens,
                                            const std::optional<Path>& output) {
  auto options = from_keywords<scan::ScanOptions>(keywords);
  const scan::InMemory given{sort_models(models, options), tokens};
  scan::Scan found = run_scan(options, output, given);
  return {{"heads", measured(std::move(found.heads), found.provenance)},
          {"composition", measured(std::move(found.composition), found.provenance)},
          {"eigenvalues", measured(std::move(found.eigenvalues), found.provenance)},
          {"kernels", measured(std::move(found.kernels), found.provenance)}};
}

Measured ablate_models(const std::vector<GivenModel>& models, const Keywords& keywords,
                       const scan::Sequences& tokens, const scan::Sequences& corpus,
                       const std::optional<Path>& output) {
  auto options = from_keywords<scan::AblateOptions>(keywords);
  const scan::InMemory given{sort_models(models, options), tokens, corpus};
  scan::Effects effects = run_ablation(options, output, given);
  return measured(std::move(effects.table), effects.provenance);
}

// For each stack that qkspec can run, the fields of the package's Trace.
auto trace_stacks(const Weights& weights) {
  std::vector<std::tuple<std::string, forward::Sequence, nb::ndarray<nb::numpy, float>,
                         std::vector<double>, double, double>>
      traces;
  for (const Source& stack : scan::stacks_of(source_of(weights), std::nullopt)) {
    const checkpoint::Architecture& a = stack.architecture;
    if (a.has_experts) continue;
    scan::Trace found = unlocked([&] { return scan::trace(stack); });
    const std::size_t n = found.tokens.size();
    traces.emplace_back(checkpoint::kStacks.of(a.stack), found.tokens,
                        to_numpy(std::move(found.attention), {a.layers, a.heads, n, n}),
                        found.losses, a.logit_scale, a.logit_cap);
  }
  return traces;
}

Source one_stack(const Source& source, const std::optional<std::string>& stack) {
  const auto stacks = scan::stacks_of(
      source, stack ? std::optional(checkpoint::kStacks.parse(*stack)) : std::nullopt);
  if (stacks.size() > 1)
    fail("{}: has two stacks; choose stack='encoder' or stack='decoder'", source.name);
  return stacks[0];
}

// One stack of one model.
class OpenModel {
 public:
  OpenModel(GivenModel model, const std::string& revision, const std::optional<std::string>& stack)
      : model_(std::move(model)),
        source_(one_stack(model_.index() == 0 ? Source(std::get<0>(model_), revision)
                                              : source_of(std::get<1>(model_)),
                          stack)) {}

  [[nodiscard]] auto attend(const scan::Sequences& texts,
                            const std::optional<std::string>& list) const {
    const checkpoint::Architecture& a = source_.architecture;
    auto heads = list ? scan::parse_heads(*list, "heads") : std::vector<spectra::HeadIndex>();
    for (std::size_t i = 0; !list && i < a.layers * a.heads; ++i)
      heads.push_back({i / a.heads, i % a.heads});
    std::vector<nb::ndarray<nb::numpy, float>> arrays;
    const WarningsOnce once;
    for (const forward::Sequence& tokens : texts) {
      auto weights = unlocked([&] { return scan::attend(source_, tokens, heads); });
      arrays.push_back(to_numpy(std::move(weights), {heads.size(), tokens.size(), tokens.size()}));
    }
    source_.release();
    return std::pair(scan::format_heads(heads), arrays);
  }

  // Two short probes are enough to rank the heads.
  [[nodiscard]] Table roles(std::optional<std::size_t> first_token) const {
    constexpr std::size_t kHalf = 24;
    const checkpoint::Model model(source_, checkpoint::Parts::All);
    const std::size_t room = scan::usual_context(model);
    const scan::Sequences probes =
        scan::probe_sequences(model, scan::TokenFile(std::nullopt), std::nullopt, 2,
                              std::clamp<std::size_t>((room - 1) / 2, 2, kHalf), first_token);
    Journal unsaved(std::nullopt);
    return scan::measure_behaviour(model, probes, model.predicts(), unsaved, "").heads;
  }

  [[nodiscard]] auto factors(const std::string& name) const {
    const auto heads = scan::parse_heads(name, "the head");
    if (heads.size() > 1) fail("'{}' names several heads; ask for one at a time", name);
    auto [query, key] = unlocked([&] { return scan::head_factors(source_, heads)[0]; });
    return std::tuple(std::pair(heads[0].layer, heads[0].head),
                      to_numpy(std::move(query.values), {query.rows, query.columns}),
                      to_numpy(std::move(key.values), {key.rows, key.columns}));
  }

 private:
  GivenModel model_;  // source_ borrows its tensors
  Source source_;
};

Path tokenizer_file(const std::string& model, const std::string& revision) {
  const Source source(model, revision);
  static_cast<void>(source.try_locate("tokenizer_config.json"));  // which is read beside it
  if (const auto path = source.locate("tokenizer.json")) return *path;
  fail(
      "{}: has no tokenizer.json; "
      "save a fast tokenizer there with save_pretrained, or name another with tokenizer=",
      source.name);
}

}  // namespace

void define_models(nb::module_& module) {
  const nb::arg given;
  const auto or_none = nb::arg().none();
  module.def("scan", scan_models, given, given, given, or_none, Unlocked());
  module.def("ablate", ablate_models, given, given, given, given, or_none, Unlocked());
  module.def("trace", trace_stacks);
  module.def("tokenizer_file", tokenizer_file, Unlocked());
  nb::class_<OpenModel>(module, "OpenModel")
      .def(nb::init<GivenModel, const std::string&, const std::optional<std::string>&>(), given,
           given, or_none, Unlocked())
      .def("attend", &OpenModel::attend, given, or_none)
      .def("roles", &OpenModel::roles, or_none, Unlocked())
      .def("factors", &OpenModel::factors);
}

}  // namespace qkspec::python
