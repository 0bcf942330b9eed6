#include "tests/fuzz/targets.hpp"

#include <algorithm>
#include <boost/locale/encoding_utf.hpp>
#include <cmath>
#include <cstring>
#include <fstream>
#include <map>

#include "bench/evidence/author.hpp"
#include "qk/checkpoint/architecture.hpp"
#include "qk/checkpoint/npy.hpp"
#include "qk/checkpoint/safetensors.hpp"
#include "qk/checkpoint/tokenizer.hpp"
#include "qk/checkpoint/torch.hpp"
#include "qk/scan/sequences.hpp"
#include "qk/table/csv.hpp"
#include "qk/table/parquet.hpp"
#include "qk/train/data/text_files.hpp"
#include "qk/train/data/vocabulary.hpp"

namespace qkspec::test {
namespace {

using Bytes = std::string_view;
constexpr const char* kName = "the-input";

void promise(bool kept, const std::string& what) {
  if (!kept) throw std::logic_error("broken promise: " + what);
}

bool accepts(const std::function<void()>& parse) {
  try {
    parse();
    return true;
  } catch (const std::runtime_error& error) {
    promise(Bytes(error.what()).find(kName) != Bytes::npos,
            std::string("no file in: ") + error.what());
    return false;
  }
}

// For a reader that takes only files.
struct InputFile {
  explicit InputFile(Bytes bytes) {
    static const TemporaryFolder folder;
    path = folder.path / kName;
    std::ofstream(path, std::ios::binary) << bytes;
  }

  Path path;
};

void promise_utf8(Bytes bytes) {
  promise(bytes.find('\0') == Bytes::npos &&
              boost::locale::conv::utf_to_utf<char>(std::string(bytes)) == bytes,
          "only UTF-8 is read");
}

void check_table(const Table& table) {
  for (const Column& column : table.columns()) {
    promise(column.size() == table.rows(), "columns have one length");
    promise(!column.not_numeric.empty() || column.numbers.size() == table.rows(), "a number a row");
  }
}

// The sanitizer sees an element that lies outside the input.
void read_ends(const checkpoint::Tensors& tensors) {
  for (const auto& [name, tensor] : tensors) {
    const auto type = tensor.type();
    if (!type || std::ranges::count(tensor.shape, 0U) > 0) continue;
    std::size_t last = 0;
    for (std::size_t axis = 0; axis < tensor.shape.size(); ++axis)
      last += (tensor.shape[axis] - 1) * tensor.strides[axis];
    std::array<double, 2> ends{};
    checkpoint::View{tensor.data, *type, 2, 1, last, 1}.read(ends.data());
  }
}

void parquet(Bytes bytes) { check_table(parse_parquet(bytes, kName)); }

void safetensors(Bytes bytes) { read_ends(checkpoint::parse_safetensors(bytes, kName)); }

// With the ZIP or the legacy file around it.
void pickle(Bytes bytes) {
  checkpoint::Inflated inflated;
  read_ends(checkpoint::parse_torch(bytes, kName, inflated));
}

void npy(Bytes bytes) {
  const InputFile file(bytes);
  const checkpoint::MatrixBatch whole = checkpoint::read_npy(file.path);
  checkpoint::NpyReader reader(file.path);
  promise(reader.count == whole.count(), "whole matrices");
  std::vector<double> matrix(reader.count > 0 ? reader.order * reader.order : 0);
  for (std::size_t i = 0; i < reader.count; ++i) {
    reader.read(std::span(matrix));
    promise(std::memcmp(matrix.data(), &whole.values[i * matrix.size()],
                        matrix.size() * sizeof(double)) == 0,
            "a matrix read alone is the same");
  }
}

void table(Bytes bytes) {
  const Table parsed = parse_csv(bytes, kName);
  promise_utf8(bytes);
  check_table(parsed);
  to_csv(parsed);
}

// Token files are text of the same kinds. The input is accepted if it is either.
void csv(Bytes bytes) {
  const bool has_tokens = accepts([&] {
    for (const forward::Sequence& tokens : scan::parse_tokens(bytes, kName))
      promise(!tokens.empty(), "a sequence has tokens");
    promise_utf8(bytes);
  });
  if (has_tokens) {
    accepts([&] { table(bytes); });
  } else {
    table(bytes);
  }
}

void config(Bytes bytes) {
  for (const checkpoint::Architecture& a : checkpoint::describe({bytes, kName})) {
    promise(a.layers > 0 && a.head_width > 0 && a.key_head_of(a.heads - 1) < a.key_heads, "heads");
    for (std::size_t layer = 0; layer < a.layers; ++layer)
      promise(2 * a.rotary_of(layer).frequencies.size() <= a.head_width,
              "what rotates is in the head");
    promise(a.windows.empty() || a.windows.size() == a.layers, "a window a layer");
    promise(std::isfinite(a.score_scale) && a.epsilon >= 0, "scales are numbers");
  }
}

void text(Bytes bytes) {
  const InputFile file(bytes);
  const train::TextFiles files({file.path});
  const auto without_blanks = [](std::string letters) {
    std::erase_if(letters, [](char c) { return c == ' ' || (c >= '\t' && c <= '\r'); });
    return letters;
  };
  promise_utf8(bytes);
  promise(bytes.find(files.texts.at(0)) != Bytes::npos, "a text is the file's own bytes");
  std::string joined;
  train::for_each_passage(files.texts.at(0), 8, [&](std::string&& passage) {
    promise(!passage.empty() && boost::locale::conv::utf_to_utf<char>(passage) == passage,
            "a passage is whole UTF-8");
    joined += passage;
  });
  promise(without_blanks(joined) == without_blanks(std::string(files.texts[0])), "no text is lost");
  promise(!files.sample().empty(), "a text has a sample");
}

void vocabulary(Bytes bytes) {
  const train::Vocabulary words(std::string(bytes), kName);
  promise(words.first_token() < words.size(), "the first token is in the vocabulary");
  for (const train::Token token : words.encode("A café in 東京.", false))
    promise(token < words.size(), "every token is in the vocabulary");
}

// The input is read as each of a tokenizer's two JSON files in turn.
void tokenizer(Bytes bytes) {
  static const TemporaryFolder folder(kName);
  static const checkpoint::Source source(
      {.name = kName,
       .config =
           R"({"model_type":"bert","hidden_size":2,"num_attention_heads":1,"num_hidden_layers":1})",
       .tensors = {},
       .origin = folder.path});
  constexpr std::array kFiles{"tokenizer.json", "tokenizer_config.json"};
  for (const char* name : kFiles) {
    for (const char* earlier : kFiles) std::filesystem::remove(folder.path / earlier);
    std::ofstream(folder.path / name, std::ios::binary) << bytes;
    checkpoint::tokenizer_first_token(source);
  }
}

void denser_run(Bytes bytes) {
  const bench::DenserRun run = bench::parse_denser_run(bytes, kName);
  check_table(run.table);
  promise(run.table.columns().size() == 3 + 3 * run.layers * run.heads, "every head's measures");
}

}  // namespace

bool fuzz(std::string_view parser, std::string_view bytes) {
  static const std::map<std::string_view, void (*)(Bytes)> parsers{{"parquet", parquet},
                                                                   {"safetensors", safetensors},
                                                                   {"pickle", pickle},
                                                                   {"npy", npy},
                                                                   {"csv", csv},
                                                                   {"config", config},
                                                                   {"text", text},
                                                                   {"vocabulary", vocabulary},
                                                                   {"tokenizer", tokenizer},
                                                                   {"denser-run", denser_run}};
  return accepts([&] { parsers.at(parser)(bytes); });
}

}  // namespace qkspec::test
