#include "qk/train/data/vocabulary.hpp"

#include <sentencepiece_trainer.h>

#include <algorithm>
#include <boost/locale/encoding_utf.hpp>
#include <map>
#include <optional>
#include <set>

#include "qk/support/error.hpp"
#include "qk/train/shape.hpp"

namespace qkspec::train {
namespace {

using std::size_t;

std::uint64_t take_varint(std::string_view& bytes) {
  std::uint64_t value = 0;
  for (unsigned shift = 0; !bytes.empty() && shift < 64; shift += 7) {
    const auto byte = static_cast<unsigned char>(bytes[0]);
    bytes.remove_prefix(1);
    value |= std::uint64_t{byte & 0x7FU} << shift;
    if (byte < 0x80) break;
  }
  return value;
}

// The bytes of a field of a protocol buffer. Distributions leave out the headers that would read
// it.
std::optional<std::string_view> proto_field(std::string_view message, std::uint64_t number) {
  std::optional<std::string_view> found;
  while (!message.empty()) {
    const std::uint64_t key = take_varint(message);
    std::uint64_t size = key % 8 == 1 ? 8 : 4;
    if (key % 8 == 2) size = take_varint(message);
    if (std::string_view rest = message; key % 8 == 0) {
      take_varint(rest);
      size = message.size() - rest.size();
    }
    const std::string_view value = message.substr(0, size);
    if (key / 8 == number) found = value;
    message.remove_prefix(value.size());
  }
  return found;
}

// The numbers are those of sentencepiece_model.proto.
Vocabulary::Rules read_rules(std::string_view model) {
  const std::string_view trainer = proto_field(model, 2).value_or("");
  const std::string_view normaliser = proto_field(model, 3).value_or("");
  const std::string_view map = proto_field(normaliser, 2).value_or("");
  const bool nfkc = proto_field(normaliser, 1).value_or("").find("nfkc") != std::string_view::npos;
  const auto is_on = [&](std::uint64_t number) {
    return proto_field(normaliser, number).value_or("\1") == "\1";
  };
  const bool unigram = proto_field(trainer, 3).value_or("\1") == "\1";
  const bool space_starts_word = proto_field(trainer, 24) != "\1" && is_on(5);
  return {.has_tokenizer_json = unigram && space_starts_word && (map.empty() || (nfkc && is_on(4))),
          .starts_with_space = is_on(3),
          .character_map = std::string(map)};
}

using boost::locale::conv::utf_to_utf;

// Each character with its count, the commonest first. The mark that SentencePiece reserves has
// none.
std::vector<std::pair<size_t, wchar_t>> ranked_characters(const std::vector<std::string>& sample) {
  std::map<wchar_t, size_t> counts;
  for (const std::string& passage : sample) {
    for (const wchar_t c : utf_to_utf<wchar_t>(passage)) ++counts[c];
  }
  counts.erase(L'▅');
  std::vector<std::pair<size_t, wchar_t>> ranked;
  ranked.reserve(counts.size());
  for (const auto& [c, count] : counts) ranked.emplace_back(count, c);
  std::ranges::sort(ranked, std::greater<>());
  return ranked;
}

// SentencePiece refuses a text with more common characters than tokens, as Chinese has. So all but
// the `most` commonest become spaces, and will be unknown.
void drop_rare_characters(std::vector<std::string>& sample, size_t most) {
  std::set<wchar_t> kept;
  for (const auto& [count, c] : ranked_characters(sample)) {
    if (kept.size() < most) kept.insert(c);
  }
  for (std::string& passage : sample) {
    std::wstring wide = utf_to_utf<wchar_t>(passage);
    std::ranges::replace_if(
        wide, [&](wchar_t c) { return !kept.contains(c); }, L' ');
    passage = utf_to_utf<char>(wide);
  }
}

// SentencePiece reports most damage, but its trie throws on some.
bool loads(sentencepiece::SentencePieceProcessor& pieces, const std::string& model) {
  try {
    return pieces.LoadFromSerializedProto(model).ok();
  } catch (const std::exception&) {
    return false;
  }
}

class Passages : public sentencepiece::SentenceIterator {
 public:
  explicit Passages(const std::vector<std::string>& all) : all_(all) {}
  [[nodiscard]] bool done() const override { return next_ == all_.size(); }
  void Next() override { ++next_; }
  [[nodiscard]] const std::string& value() const override { return all_[next_]; }
  [[nodiscard]] sentencepiece::util::Status status() const override { return {}; }

 private:
  const std::vector<std::string>& all_;
  size_t next_ = 0;
};

}  // namespace

Vocabulary::Vocabulary(std::string model, const std::string& source)
    : model_(std::move(model)),
      pieces_(std::make_shared<sentencepiece::SentencePieceProcessor>()),
      rules_(read_rules(model_)) {
  if (!loads(*pieces_, model_) || pieces_->unk_id() < 0)
    fail("{}: is not a SentencePiece model; give --vocabulary a .model file, or a size", source);
  if (size() > kMaxVocabulary)
    fail("{}: has {} tokens; give a vocabulary of at most {}", source, size(), kMaxVocabulary);
}

Vocabulary Vocabulary::learn(std::vector<std::string> sample, size_t size,
                             const std::string& source) {
  drop_rare_characters(sample, size * 3 / 4);
  Passages passages(sample);
  std::string model;
  const auto status = sentencepiece::SentencePieceTrainer::Train(
      {{"vocab_size", std::to_string(size)},
       {"hard_vocab_limit", "false"},
       {"normalization_rule_name", "identity"},
       {"num_threads", "1"},  // its sums depend on their number
       {"minloglevel", "2"}},
      &passages, &model);
  if (!status.ok())
    fail(
        "{}: no vocabulary of {} tokens can be learnt from it; give more text, or another --vocabulary",
        source, size);
  return {std::move(model), source};
}

size_t Vocabulary::size_for(const std::vector<std::string>& sample) {
  constexpr size_t kRound = 100;
  const auto ranked = ranked_characters(sample);
  size_t total = 0;
  for (const auto& [count, c] : ranked) total += count;
  size_t needed = 0;
  for (size_t covered = 0; 200 * covered < 199 * total;) covered += ranked[needed++].first;
  return std::min((needed * 4 / 3 / kRound + 1) * kRound, kMaxVocabulary);
}

std::vector<Token> Vocabulary::encode(const std::string& passage, bool continues) const {
  std::vector<int> ids;
  // SentencePiece drops a leading space, so the one before a passage is given as its own mark.
  const bool lacks_space = continues && !rules_.starts_with_space;
  const auto status = pieces_->Encode(lacks_space ? "▁" + passage : passage, &ids);
  if (!status.ok()) fail("SentencePiece cannot read the text: {}", status.ToString());
  return {ids.begin(), ids.end()};
}

size_t Vocabulary::unknown_bytes(const std::string& passage) const {
  size_t bytes = 0;
  for (const std::string& piece : pieces_->EncodeAsPieces(passage))
    bytes += pieces_->PieceToId(piece) == pieces_->unk_id() ? piece.size() : 0;
  return bytes;
}

size_t Vocabulary::size() const { return static_cast<size_t>(pieces_->GetPieceSize()); }

Token Vocabulary::first_token() const {
  for (const int id : {pieces_->bos_id(), pieces_->eos_id(), pieces_->pad_id()}) {
    if (id >= 0) return static_cast<Token>(id);
  }
  return unknown_token();
}

Token Vocabulary::unknown_token() const { return static_cast<Token>(pieces_->unk_id()); }

}  // namespace qkspec::train
