#include "qk/support/error.hpp"
#include "qk/support/progress.hpp"
#include "qk/train/data/corpus.hpp"
#include "qk/train/run.hpp"
#include "qk/train/tokenizer_files.hpp"

namespace qkspec::train {
namespace {

constexpr double kManyPasses = 4;

void require_digest(const std::string& file, const std::string& found, const std::string& wanted) {
  if (!wanted.empty() && found != wanted)
    fail("{}: has the SHA-256 {}, where this run needs {}; give the right file", file, found,
         wanted);
}

void require_meaningful(const RunOptions& options) {
  if (!loss_shows_induction(options.recipe) && (options.stop_after_formation || options.last_seed))
    fail(
        "with under {0} symbols the loss can fall without induction, so no step of formation can be given; "
        "give --vocabulary {0} or more, or train one seed without --stop-after-formation",
        kPaperShape.vocabulary);
  if (options.heads_every && *options.heads_every % options.eval_every != 0)
    fail("heads are measured only at an evaluation; make --heads-every a multiple of {}",
         options.eval_every);
}

}  // namespace

PreparedRun::PreparedRun(const RunOptions& asked_for, std::size_t runs_at_once)
    : options(asked_for) {
  require_meaningful(options);
  if (!options.recipe.text) return;
  if (options.texts.empty()) fail("a language model needs a text; add --text FILE");
  const Shape& shape = options.recipe.shape;
  const TextFiles files(options.texts);
  require_digest(files.paths_named, files.digest, options.recipe.text->digest);
  corpus = std::make_shared<Corpus>(files, options.vocabulary, shape);
  require_digest(options.vocabulary.value_or("the vocabulary").string(),
                 corpus->text.vocabulary_digest, options.recipe.text->vocabulary_digest);
  require_memory(recipe(), runs_at_once);

  const double passes = static_cast<double>(options.steps * shape.batch * shape.context) /
                        static_cast<double>(corpus->tokens.size());
  if (passes > kManyPasses)
    warn(fmt::format(
        "{}: has {} tokens, so {} steps make {:.0f} passes over it, and the model may learn it by heart; give more text, or fewer --steps",
        files.paths_named, corpus->tokens.size(), options.steps, passes));
  if (!options.save) return;
  if (corpus->vocabulary.rules().has_tokenizer_json) {
    require_same_tokens(corpus->vocabulary, files);
  } else {
    warn(
        options.vocabulary->string() +
        ": is no unigram model with SentencePiece's usual rules, so transformers cannot load the saved tokenizer; "
        "split text with the folder's vocabulary.model");
  }
}

Recipe PreparedRun::recipe() const {
  Recipe whole = options.recipe;
  if (corpus) {
    whole.text = corpus->text;
    whole.shape.vocabulary = corpus->vocabulary.size();
  }
  return whole;
}

}  // namespace qkspec::train
