#include "qk/checkpoint/torch.hpp"

#include <algorithm>
#include <array>
#include <set>

#include "qk/checkpoint/pickle.hpp"

namespace qkspec::checkpoint {
namespace {

using Kind = Pickle::Kind;
using Value = Pickle::Value;
using std::size_t;

constexpr std::string_view kLegacyMagic =
    "\x80\x02\x8A\x0A\x6C\xFC\x9C\x46\xF9\x20\x6A\xA8\x50\x19\x2E";
constexpr std::string_view kParameter = "torch._utils\n_rebuild_parameter";
constexpr size_t kMaxAxes = 16;
constexpr size_t kMaxName = 1024;

struct StorageClass {
  std::string_view global;
  const char* type_name;
  size_t size;
};
constexpr std::array<StorageClass, 10> kStorageClasses{{{"torch\nDoubleStorage", "F64", 8},
                                                        {"torch\nFloatStorage", "F32", 4},
                                                        {"torch\nHalfStorage", "F16", 2},
                                                        {"torch\nBFloat16Storage", "BF16", 2},
                                                        {"torch\nLongStorage", "I64", 8},
                                                        {"torch\nIntStorage", "I32", 4},
                                                        {"torch\nShortStorage", "I16", 2},
                                                        {"torch\nCharStorage", "I8", 1},
                                                        {"torch\nByteStorage", "U8", 1},
                                                        {"torch\nBoolStorage", "BOOL", 1}}};

const StorageClass* storage_class(std::string_view global) {
  const auto* found = std::find_if(kStorageClasses.begin(), kStorageClasses.end(),
                                   [&](const StorageClass& c) { return c.global == global; });
  return found == kStorageClasses.end() ? nullptr : found;
}

bool rebuilds_tensor(std::string_view global) {
  return global == "torch._utils\n_rebuild_tensor_v2" || global == "torch._utils\n_rebuild_tensor";
}

bool is_known(std::string_view global) {
  return global == "collections\nOrderedDict" || global == kParameter || rebuilds_tensor(global) ||
         storage_class(global) != nullptr;
}

using Storages = std::map<std::string_view, std::string_view>;

// Walks a pickle, holding each value to the kind that PyTorch would have put there.
struct Reader {
  const Cursor& file;
  Pickle pickle;

  void require(bool sound) const {
    if (!sound) file.damaged("does not hold a dictionary of tensors");
  }
  [[nodiscard]] const Value& root(Kind kind) const {
    require(pickle.values[pickle.root].kind == kind);
    return pickle.values[pickle.root];
  }
  [[nodiscard]] const Value& item(const Value& of, size_t index, Kind kind) const {
    require(index < of.items.size() && pickle.values[of.items[index]].kind == kind);
    return pickle.values[of.items[index]];
  }
  [[nodiscard]] size_t natural(const Value& of, size_t index) const {
    require(item(of, index, Kind::Integer).integer >= 0);
    return static_cast<size_t>(item(of, index, Kind::Integer).integer);
  }
  [[nodiscard]] std::vector<size_t> naturals(const Value& of, size_t index) const {
    const Value& list = item(of, index, Kind::List);
    require(list.items.size() <= kMaxAxes);
    std::vector<size_t> numbers(list.items.size());
    for (size_t i = 0; i < numbers.size(); ++i) numbers[i] = natural(list, i);
    return numbers;
  }
  // An id is ("storage", class, key, device, elements).
  [[nodiscard]] std::pair<std::string_view, StorageClass> storage(const Value& id) const {
    const Value& fields = item(id, 0, Kind::List);
    const StorageClass* type = storage_class(item(fields, 1, Kind::Global).text);
    require(type != nullptr);
    return {item(fields, 2, Kind::Text).text, *type};
  }

  [[nodiscard]] Tensor tensor(std::string_view name, const Value& outer,
                              const Storages& storages) const {
    const bool wrapped = item(outer, 0, Kind::Global).text == kParameter;
    const Value& call = wrapped ? item(item(outer, 1, Kind::List), 0, Kind::Call) : outer;
    require(rebuilds_tensor(item(call, 0, Kind::Global).text));
    const Value& arguments = item(call, 1, Kind::List);
    const auto [key, type] = storage(item(arguments, 0, Kind::PersistentId));
    Tensor result{file.source(), type.type_name, naturals(arguments, 2), naturals(arguments, 3)};
    require(result.shape.size() == result.strides.size());
    if (extent(result.shape, 1) == 0) return result;

    size_t furthest = natural(arguments, 1);
    bool overflows = false;
    for (size_t axis = 0; axis < result.shape.size(); ++axis) {
      size_t reach = 0;
      overflows |= __builtin_mul_overflow(result.shape[axis] - 1, result.strides[axis], &reach) ||
                   __builtin_add_overflow(furthest, reach, &furthest);
    }
    const auto bytes = storages.find(key);
    if (overflows || bytes == storages.end() || furthest >= bytes->second.size() / type.size)
      file.damaged(fmt::format("tensor '{}' reaches past its storage", name));
    result.data = bytes->second.data() + natural(arguments, 1) * type.size;
    return result;
  }

  // A training script's checkpoint holds the weights under a key, such as "model".
  [[nodiscard]] Tensors tensors(const Storages& storages) const {
    std::vector<std::pair<std::string, const Value*>> pending{{"", &root(Kind::Dictionary)}};
    std::set<const Value*> seen{pending[0].second};
    Tensors result;
    while (!pending.empty()) {
      const auto [prefix, dictionary] = pending.back();
      pending.pop_back();
      for (size_t i = 0; i + 1 < dictionary->items.size(); i += 2) {
        const Value& key = pickle.values[dictionary->items[i]];
        const Value& value = pickle.values[dictionary->items[i + 1]];
        if (key.kind != Kind::Text) continue;  // as in an optimiser's state
        require(prefix.size() + key.text.size() <= kMaxName);
        const std::string name = prefix + std::string(key.text);
        if (value.kind == Kind::Call) result[name] = tensor(name, value, storages);
        if (value.kind == Kind::Dictionary && seen.insert(&value).second)
          pending.emplace_back(name + '.', &value);
      }
    }
    return result;
  }
};

[[noreturn]] void refuse_byte_order(const Cursor& file) {
  fail("{}: is big-endian, which is not supported; save it as safetensors", file.source());
}

// Entries share one top folder, of any name.
Tensors parse_zipped(const Cursor& file, Inflated& inflated) {
  const auto entries = parse_zip(file.rest(), file.source(), inflated);
  Storages storages;
  std::optional<Cursor> pickled;
  for (const auto& [path, content] : entries) {
    const std::string_view name = std::string_view(path).substr(path.find('/') + 1);
    if (name == "data.pkl") pickled.emplace(content, file.source());
    if (name == "byteorder" && content != "little") refuse_byte_order(file);
    if (name.starts_with("data/")) storages[name.substr(5)] = content;
  }
  if (!pickled) file.damaged("is a ZIP file without data.pkl");
  return Reader{file, parse_pickle(*pickled, is_known)}.tensors(storages);
}

// Five pickles: the magic number, a version, the system, the weights and the storages' keys. Then
// each storage, after its count of elements.
Tensors parse_legacy(Cursor file) {
  for (int skipped = 0; skipped < 2; ++skipped) parse_pickle(file, is_known);
  const Reader system{file, parse_pickle(file, is_known)};
  const Value& facts = system.root(Kind::Dictionary);
  for (size_t i = 0; i < facts.items.size(); i += 2) {
    if (system.item(facts, i, Kind::Text).text == "little_endian" &&
        system.natural(facts, i + 1) == 0)
      refuse_byte_order(file);
  }
  const Reader weights{file, parse_pickle(file, is_known)};
  std::map<std::string_view, StorageClass> classes;
  for (const Value& value : weights.pickle.values) {
    if (value.kind == Kind::PersistentId) classes.insert(weights.storage(value));
  }
  const Reader keys{file, parse_pickle(file, is_known)};
  Storages storages;
  for (size_t i = 0; i < keys.root(Kind::List).items.size(); ++i) {
    const std::string_view key = keys.item(keys.root(Kind::List), i, Kind::Text).text;
    keys.require(classes.contains(key));
    storages[key] = file.take(extent({file.number(8)}, classes.at(key).size).value_or(SIZE_MAX));
  }
  return weights.tensors(storages);
}

}  // namespace

Tensors parse_torch(std::string_view bytes, const std::string& source, Inflated& inflated) {
  const Cursor file(bytes, source);
  if (bytes.starts_with("PK\3\4")) return parse_zipped(file, inflated);
  if (!bytes.starts_with(kLegacyMagic)) file.damaged("is not a file that torch.save wrote");
  return parse_legacy(file);
}

}  // namespace qkspec::checkpoint
