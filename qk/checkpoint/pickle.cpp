#include "qk/checkpoint/pickle.hpp"

#include <algorithm>
#include <unordered_map>

#include "qk/checkpoint/harmless.hpp"

namespace qkspec::checkpoint {
namespace {

using Kind = Pickle::Kind;
using std::size_t;

constexpr size_t kMaxOpcodes = 4'000'000;  // a tensor takes about 40

enum Opcode : unsigned char {
  Mark = 0x28,
  EmptyTuple = 0x29,
  Stop = 0x2E,
  BinFloat = 0x47,
  BinInt = 0x4A,
  BinInt1 = 0x4B,
  BinInt2 = 0x4D,
  None = 0x4E,
  BinPersId = 0x51,
  Reduce = 0x52,
  ShortBinString = 0x55,
  BinUnicode = 0x58,
  EmptyList = 0x5D,
  Append = 0x61,
  Build = 0x62,
  Global = 0x63,
  Appends = 0x65,
  BinGet = 0x68,
  LongBinGet = 0x6A,
  BinPut = 0x71,
  LongBinPut = 0x72,
  SetItem = 0x73,
  Tuple = 0x74,
  SetItems = 0x75,
  EmptyDict = 0x7D,
  Proto = 0x80,
  Tuple1 = 0x85,
  Tuple2 = 0x86,
  Tuple3 = 0x87,
  NewTrue = 0x88,
  NewFalse = 0x89,
  Long1 = 0x8A,
};

class Machine {
 public:
  Machine(Cursor& cursor, bool (*is_known)(std::string_view))
      : cursor_(cursor), is_known_(is_known) {}

  Pickle run() {
    for (size_t count = 0; count < kMaxOpcodes; ++count) {
      const auto opcode = static_cast<Opcode>(cursor_.number(1));
      if (opcode == Stop) return {std::move(values_), pop(1)[0]};
      if (!scalar(opcode) && !container(opcode) && !control(opcode)) {
        fail(
            "{}: uses the pickle opcode {:#04x}, which plain weights do not need; "
            "save the model with save_pretrained",
            cursor_.source(), static_cast<unsigned>(opcode));
      }
    }
    cursor_.damaged(fmt::format("has a pickle past the limit of {} opcodes", kMaxOpcodes));
  }

 private:
  void require(bool sound) const {
    if (!sound) cursor_.damaged("has a damaged pickle");
  }
  bool push(Pickle::Value value) {
    stack_.push_back(values_.size());
    values_.push_back(std::move(value));
    return true;
  }
  bool push_integer(std::uint64_t bits, size_t size) {
    const size_t unused = size == 0 ? 0 : 64 - 8 * size;  // extends the sign
    return push({Kind::Integer, static_cast<std::int64_t>(bits << unused) >> unused});
  }
  std::vector<size_t> pop(size_t count) {
    require(count <= stack_.size());
    std::vector<size_t> items(stack_.end() - static_cast<std::ptrdiff_t>(count), stack_.end());
    stack_.resize(stack_.size() - count);
    return items;
  }
  std::vector<size_t> pop_to_mark() {
    require(!marks_.empty() && marks_.back() <= stack_.size());
    const size_t count = stack_.size() - marks_.back();
    marks_.pop_back();
    return pop(count);
  }
  bool extend(Kind kind, const std::vector<size_t>& items) {
    require(!stack_.empty() && values_[stack_.back()].kind == kind);
    require(kind == Kind::List || items.size() % 2 == 0);
    std::vector<size_t>& own = values_[stack_.back()].items;
    own.insert(own.end(), items.begin(), items.end());
    return true;
  }

  std::string_view global() {
    const size_t module_end = cursor_.rest().find('\n');
    const size_t end = cursor_.rest().find('\n', module_end + 1);
    require(module_end != std::string_view::npos && end != std::string_view::npos);
    const std::string_view name = cursor_.take(end + 1).substr(0, end);
    if (matches_any(name, "torch?q*int* *_qtensor torch?Q*Storage torchao* *quant* bitsandbytes*"))
      fail(
          "{}: holds quantised weights, which are not supported; use the model from before it was quantised",
          cursor_.source());
    if (matches_any(name, "*sparse*"))
      fail("{}: holds pruned weights as sparse tensors; save them after to_dense()",
           cursor_.source());
    if (!is_known_(name)) {
      fail(
          "{}: refers to the Python object {}.{}, and only plain weights are read; "
          "save the model with save_pretrained",
          cursor_.source(), name.substr(0, module_end).substr(0, 80),
          name.substr(module_end + 1, 80));
    }
    return name;
  }

  bool scalar(Opcode opcode) {
    switch (opcode) {
      case None:
        return push({});
      case NewTrue:
      case NewFalse:
        return push({Kind::Integer, opcode == NewTrue ? 1 : 0});
      case BinInt:
        return push_integer(cursor_.number(4), 4);
      case BinInt1:
      case BinInt2:
        return push_integer(cursor_.number(opcode == BinInt1 ? 1 : 2), 8);
      case Long1: {
        const size_t size = cursor_.number(1);
        if (size <= 8) return push_integer(cursor_.number(size), size);
        return push({Kind::Other, 0, cursor_.take(size)});
      }
      case BinFloat:
        return push({Kind::Other, 0, cursor_.take(8)});
      case BinUnicode:
      case ShortBinString:
        return push({Kind::Text, 0, cursor_.take(cursor_.number(opcode == BinUnicode ? 4 : 1))});
      case Global:
        return push({Kind::Global, 0, global()});
      default:
        return false;
    }
  }

  bool container(Opcode opcode) {
    switch (opcode) {
      case EmptyTuple:
      case EmptyList:
        return push({Kind::List});
      case Tuple:
        return push({Kind::List, 0, {}, pop_to_mark()});
      case Tuple1:
      case Tuple2:
      case Tuple3:
        return push({Kind::List, 0, {}, pop(opcode - Tuple1 + 1U)});
      case Append:
        return extend(Kind::List, pop(1));
      case Appends:
        return extend(Kind::List, pop_to_mark());
      case EmptyDict:
        return push({Kind::Dictionary});
      case SetItem:
        return extend(Kind::Dictionary, pop(2));
      case SetItems:
        return extend(Kind::Dictionary, pop_to_mark());
      case BinPersId:
        return push({Kind::PersistentId, 0, {}, pop(1)});
      case Reduce: {
        const std::vector<size_t> call = pop(2);
        if (values_[call[0]].text == "collections\nOrderedDict") return push({Kind::Dictionary});
        return push({Kind::Call, 0, {}, call});
      }
      default:
        return false;
    }
  }

  bool control(Opcode opcode) {
    switch (opcode) {
      case Proto:
        cursor_.take(1);
        return true;
      case Mark:
        marks_.push_back(stack_.size());
        return true;
      case Build:  // an OrderedDict's bookkeeping
        pop(1);
        return true;
      case BinPut:
      case LongBinPut:
        require(!stack_.empty());
        memo_[cursor_.number(opcode == BinPut ? 1 : 4)] = stack_.back();
        return true;
      case BinGet:
      case LongBinGet: {
        const auto found = memo_.find(cursor_.number(opcode == BinGet ? 1 : 4));
        require(found != memo_.end());
        stack_.push_back(found->second);
        return true;
      }
      default:
        return false;
    }
  }

  Cursor& cursor_;
  bool (*is_known_)(std::string_view);
  std::vector<Pickle::Value> values_;
  std::vector<size_t> stack_;
  std::vector<size_t> marks_;
  std::unordered_map<std::uint64_t, size_t> memo_;
};

}  // namespace

Pickle parse_pickle(Cursor& cursor, bool (*is_known)(std::string_view global)) {
  return Machine(cursor, is_known).run();
}

}  // namespace qkspec::checkpoint
