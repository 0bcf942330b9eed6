// A SentencePiece model, which turns text into tokens.
#pragma once

#include <memory>
#include <string>

#include "qk/train/data/batch.hpp"

namespace sentencepiece {
class SentencePieceProcessor;
}

namespace qkspec::train {

class Vocabulary {
 public:
  /// From the bytes of a model file, which errors call `source`.
  Vocabulary(std::string model, const std::string& source);
  /// Learns a unigram model of at most `size` tokens. The same sample always gives the same model.
  static Vocabulary learn(std::vector<std::string> sample, std::size_t size,
                          const std::string& source);
  /// A size at which learn() has room for the characters that make up 99.5% of the sample.
  static std::size_t size_for(const std::vector<std::string>& sample);

  /// `passage` is UTF-8, with single spaces between its words. It `continues` a text or starts one.
  [[nodiscard]] std::vector<Token> encode(const std::string& passage, bool continues) const;
  /// How much of a passage it has no tokens for. A whole run of such characters is only one token.
  [[nodiscard]] std::size_t unknown_bytes(const std::string& passage) const;

  [[nodiscard]] std::size_t size() const;
  /// It stands before each file and each probe: `<s>`, or failing that another special token.
  [[nodiscard]] Token first_token() const;
  [[nodiscard]] Token unknown_token() const;
  [[nodiscard]] const std::string& model() const { return model_; }
  [[nodiscard]] const sentencepiece::SentencePieceProcessor& pieces() const { return *pieces_; }

  /// What the model's file says, and SentencePiece's interface does not.
  struct Rules {
    /// Whether tokenizer.json can describe it: a unigram model whose spaces start its words, and
    /// whose characters are mapped by NFKC or not at all.
    bool has_tokenizer_json = true;
    bool starts_with_space = true;
    std::string character_map{};
  };
  [[nodiscard]] const Rules& rules() const { return rules_; }

 private:
  std::string model_;
  std::shared_ptr<sentencepiece::SentencePieceProcessor> pieces_;
  Rules rules_;
};

}  // namespace qkspec::train
