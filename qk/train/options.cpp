#include "qk/train/options.hpp"

#include "qk/options/settings.hpp"
#include "qk/support/error.hpp"
#include "qk/support/memory_limit.hpp"
#include "qk/support/parallel.hpp"
#include "qk/support/progress.hpp"
#include "qk/train/trainer.hpp"

namespace qkspec::train {
namespace {

using Given = std::map<std::string, Words>;

constexpr std::uint64_t kMaxSteps = 1'000'000;
constexpr std::uint64_t kMaxSeeds = 1000;
constexpr std::size_t kLeastTextVocabulary = 16;

void make_small(RunOptions& options) {
  options.recipe.shape.heads = 2;
  options.recipe.shape.context = 128;
  options.recipe.shape.batch = 16;
  options.recipe.variant.rate = 3e-3;
  options.eval_every = 20;
}

// The options that are named here have one word for a name, and so are their own keywords.
RunOptions read_given(Given given, UnusedOptions& unused,
                      const std::function<void(const Settings&, const Given&)>& read) {
  RunOptions defaults = given.contains("text") ? text_defaults() : RunOptions{};
  if (given.contains("small")) {
    make_small(defaults);
    given.emplace("penalty", Words{"free"});
  }
  if (given.contains("small") || given.contains("rotary"))
    given.emplace("positions", Words{"rope"});
  RunOptions options = defaults;
  read(settings_of(options), given);
  Recipe& recipe = options.recipe;
  const auto note = [&](const char* name, const std::string& why) {
    if (given.contains(name)) unused.emplace(name, why);
  };
  if (!has_penalty(recipe.arm)) {
    for (const char* name : {"weight", "denominator"})
      note(name, fmt::format("the {} arm has no penalty", kArms.of(recipe.arm)));
  }
  if (recipe.positions != Positions::Rope &&
      (recipe.positions != Positions::None || recipe.shape.rotary != 0))
    note("rotary", "only --positions rope rotates");
  recipe = canonical(recipe);
  return options;
}

}  // namespace

RunOptions text_defaults() { return {.recipe = any_text_recipe(), .eval_every = kTextInterval}; }

Settings settings_of(RunOptions& o) {
  Recipe& recipe = o.recipe;
  const Stated unless_text = recipe.text ? Stated::Always : Stated::Required;
  Settings shape = settings_of(recipe.shape);
  Field& vocabulary = named(shape, "vocabulary").field;
  vocabulary = field::either(vocabulary, field::file(o.vocabulary));
  return Settings{
             {"positions", "SCHEME",
              "how the model knows where a token is: ape (a learned table), rope (rotation), alibi (a bias by distance) or none (only its causal mask)",
              field::choice(recipe.positions, kPositions), unless_text},
             {"penalty", "ARM", "{}, as described above", field::choice(recipe.arm, kArms),
              unless_text},
             {"seed", "N|A-B",
              "the seed of the starting weights and the batches, or a range of seeds",
              field::seeds(recipe.seed, o.last_seed, kMaxSeeds), Stated::Always},
             {"text", "FILE",
              "train a small language model on this text, in place of the paper's task",
              field::file(o.texts)},
             {"small", "",
              "a model that learns the task in seconds: --heads 2 --context 128 --batch 16 --rate 0.003 --eval-every 20, with rope and no penalty. An option that you give beside it wins",
              field::on_switch(o.small), Stated::Never}} +
         settings_of(recipe.variant) + shape +
         Settings{
             {"eval-every", "N", "the steps between evaluations",
              field::count(o.eval_every, 1, kMaxSteps), Stated::Always},
             {"steps", "N", "the most steps to take", field::count(o.steps, 0, kMaxSteps),
              Stated::Always},
             {"stop-after-formation", "N", "end N steps after the model has learnt induction",
              field::count(o.stop_after_formation, 0, kMaxSteps)},
             {"stop-at-loss", "X",
              "end once the evaluated loss is under X; with both stops, at the later one",
              field::number(o.stop_at_loss, 0, 100)},
             {"heads-every", "N", "fill the per-head columns only every N steps, and at the end",
              field::count(o.heads_every, 1, kMaxSteps)},
             {"save", "DIR", "also write the trained model, which scan and ablate read",
              field::text(o.save), Stated::Never},
             {"save-every", "N", "also write it every N steps, to DIR/checkpoint-STEP",
              field::count(o.save_every, 1, kMaxSteps), Stated::Never}};
}

RunOptions read_run_options(const Arguments& arguments, UnusedOptions& unused) {
  return read_given(arguments.values, unused, [](const Settings& settings, const Given& given) {
    read_arguments(settings, {{}, given});
  });
}

RunOptions read_run_options(const Arguments& arguments) {
  UnusedOptions unused;
  RunOptions options = read_run_options(arguments, unused);
  warn_of_unused(unused);
  return options;
}

RunOptions read_run_options(const Given& keywords) {
  UnusedOptions unused;
  RunOptions options = read_given(keywords, unused, read_keywords);
  warn_of_unused(unused);
  return options;
}

void warn_of_unused(const UnusedOptions& unused) {
  for (const auto& [name, why] : unused) warn(fmt::format("--{} is not used, since {}", name, why));
}

void validate(const RunOptions& options, std::size_t runs_at_once) {
  const Recipe& recipe = options.recipe;
  if (options.eval_every == 0) fail("--eval-every must be at least 1");
  if (recipe.arm == Arm::Imag && recipe.positions != Positions::Rope)
    fail(
        "--penalty imag bans the rotary phase, which only --positions rope has; choose rope with a --rotary above 0, or another penalty");
  if (recipe.variant.streams == Streams::Paper && (recipe.text || recipe.shape != kPaperShape))
    fail(
        "--streams paper repeats the paper's runs, which have no text and the default shape; leave it out");
  if (options.save_every && !options.save) fail("--save-every needs a folder; add --save DIR");
  if (options.vocabulary && !recipe.text)
    fail("--vocabulary {} is for a text; add --text FILE, or give a number of symbols",
         options.vocabulary->string());
  if (recipe.text && recipe.shape.vocabulary < kLeastTextVocabulary)
    fail("a text needs a vocabulary of at least {} tokens; raise --vocabulary",
         kLeastTextVocabulary);
  require_memory(recipe, runs_at_once);
}

void require_memory(const Recipe& recipe, std::size_t runs_at_once) {
  const double needed = static_cast<double>(runs_at_once) *
                        Trainer::bytes(recipe, runs_at_once > 1 ? 1 : thread_count());
  if (const double limit = memory_limit(); needed > limit) {
    fail(
        "this shape needs about {:.1f} GB of memory, and there is {:.1f} GB; lower --layers, --heads, --context, --vocabulary or --threads",
        needed / 1e9, limit / 1e9);
  }
}

std::string arguments_of(const RunOptions& options) {
  return "train " + flags(options, options.recipe.text ? text_defaults() : RunOptions{});
}

}  // namespace qkspec::train
