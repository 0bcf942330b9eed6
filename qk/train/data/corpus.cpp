#include "qk/train/data/corpus.hpp"

#include <algorithm>
#include <atomic>
#include <utility>

#include "qk/support/digest.hpp"
#include "qk/support/parallel.hpp"
#include "qk/support/progress.hpp"
#include "stats/random.hpp"

namespace qkspec::train {
namespace {

using std::size_t;

constexpr size_t kHeldOutEvery = 100;
constexpr size_t kMostHeldOut = 64;
constexpr size_t kLeastWindows = 10;
constexpr size_t kLongestPassage = 65'536;
constexpr size_t kBytesAtOnce = 1'000'000;
constexpr double kManyUnknown = 0.01;
constexpr double kMostUnknown = 0.05;

void require_windows(const TextFiles& files, size_t count, const char* unit, const Shape& shape) {
  const size_t least = kLeastWindows * (shape.context + 1);
  if (count >= least) return;
  fail(
      "{}: is too short: it has {} {}, and a context of {} needs at least {} tokens; give more text (some megabytes is best), or lower --context",
      files.paths_named, count, unit, shape.context, least);
}

Vocabulary vocabulary_for(const TextFiles& files, const std::optional<Path>& file,
                          const Shape& shape) {
  if (file) return {read_file(*file), file->string()};
  std::vector<std::string> sample = files.sample();
  size_t bytes = 0;
  for (const std::string& passage : sample) bytes += passage.size();
  require_windows(files, bytes, "bytes", shape);
  inform(fmt::format("learning a vocabulary of {} tokens from {}", shape.vocabulary, files.name));
  return Vocabulary::learn(std::move(sample), shape.vocabulary, files.paths_named);
}

[[noreturn]] void refuse_unknown(const TextFiles& files, double share, bool learnt,
                                 const Shape& shape) {
  const size_t needed = Vocabulary::size_for(files.sample());
  const std::string remedy =
      learnt && needed <= shape.vocabulary
          ? "SentencePiece learns nothing from <unk>, <s>, </s> or ▅, so take those out of the text"
          : fmt::format("give --vocabulary {}, to learn one that has them",
                        std::max(needed, shape.vocabulary));
  fail("{}: {:.1f}% of it is characters that the vocabulary lacks, and the limit is {:.0f}%; {}",
       files.paths_named, 100 * share, 100 * kMostUnknown, remedy);
}

}  // namespace

Corpus::Corpus(const TextFiles& files, const std::optional<Path>& vocabulary_file,
               const Shape& shape)
    : vocabulary(vocabulary_for(files, vocabulary_file, shape)),
      text{files.name, files.digest, sha256(vocabulary.model())},
      window_(shape.context + 1),
      batch_(shape.batch) {
  const double unknown = encode(files);
  if (unknown > kMostUnknown) refuse_unknown(files, unknown, !vocabulary_file, shape);
  require_windows(files, tokens.size(), "tokens", shape);
  if (!vocabulary_file && vocabulary.size() < shape.vocabulary)
    inform(fmt::format("{} has words for only {} tokens", files.name, vocabulary.size()));
  if (unknown > kManyUnknown)
    warn(fmt::format("{}: {:.0f}% of it is not used, since the vocabulary lacks those characters",
                     files.paths_named, 100 * unknown));
}

double Corpus::encode(const TextFiles& files) {
  size_t total = 0;
  for (const std::string_view file : files.texts)
    for_each_passage(file, kLongestPassage,
                     [&](std::string&& passage) { total += passage.size(); });
  Progress progress("reading " + files.name, static_cast<double>(total));
  std::atomic<size_t> unknown = 0;
  for (const std::string_view file : files.texts) {
    tokens.push_back(vocabulary.first_token());
    const size_t start = tokens.size();
    std::vector<std::string> waiting;
    size_t bytes = 0;
    const auto flush = [&] {
      std::vector<std::vector<Token>> encoded(waiting.size());
      parallel_for(waiting.size(), [&](size_t i, size_t) {
        encoded[i] = vocabulary.encode(waiting[i], i > 0 || tokens.size() > start);
        if (std::ranges::count(encoded[i], vocabulary.unknown_token()) > 0)
          unknown += vocabulary.unknown_bytes(waiting[i]);
      });
      for (const std::vector<Token>& part : encoded)
        tokens.insert(tokens.end(), part.begin(), part.end());
      waiting.clear();
      progress.advance(static_cast<double>(std::exchange(bytes, 0)));
    };
    for_each_passage(file, kLongestPassage, [&](std::string&& passage) {
      bytes += passage.size();
      waiting.push_back(std::move(passage));
      if (bytes >= kBytesAtOnce) flush();
    });
    flush();
  }
  return static_cast<double>(unknown) / static_cast<double>(total);
}

size_t Corpus::first_held_out() const {
  return std::min(kHeldOutEvery, tokens.size() / window_) / 2;
}

Sequence Corpus::window_at(size_t start) const {
  const auto first = tokens.begin() + static_cast<std::ptrdiff_t>(start);
  return {{first, first + static_cast<std::ptrdiff_t>(window_)}};
}

Batch Corpus::batch(std::uint64_t seed, size_t step) const {
  stats::Random random(seed, kBatchStream, step);
  const auto is_held_out = [&](size_t at) {
    return at / window_ % kHeldOutEvery == first_held_out();
  };
  Batch windows;
  while (windows.size() < batch_) {
    const size_t start = random.below(tokens.size() - window_ + 1);
    if (!is_held_out(start) && !is_held_out(start + window_ - 1))
      windows.push_back(window_at(start));
  }
  return windows;
}

Batch Corpus::held_out() const {
  const size_t all = (tokens.size() / window_ - first_held_out() - 1) / kHeldOutEvery + 1;
  Batch windows(std::min(all, kMostHeldOut));
  for (size_t i = 0; i < windows.size(); ++i)
    windows[i] = window_at((i * all / windows.size() * kHeldOutEvery + first_held_out()) * window_);
  return windows;
}

}  // namespace qkspec::train
