// The measures, and the names of the columns that hold them. docs/measures.md defines each one.
#pragma once

#include <array>
#include <string>
#include <string_view>

namespace qkspec::column {

// Measures of a head's weights.
inline constexpr const char* kDirFrac = "dir_frac";
inline constexpr const char* kDHead = "D_head";
inline constexpr const char* kImagMass = "imag_mass";
inline constexpr const char* kHenrici = "henrici";
inline constexpr const char* kSpectralRadius = "spectral_radius";
inline constexpr const char* kRank = "rank";
inline constexpr const char* kContentPosFrac = "content_pos_frac";
inline constexpr const char* kSelfMatch = "self_match";
inline constexpr const char* kCopying = "copying";
inline constexpr const char* kRopeImagFrac = "rope_imag_frac";
inline constexpr const char* kFreqCentroid = "freq_centroid";
inline constexpr const char* kHiFreqDir = "hi_freq_dir";
inline constexpr const char* kComposition = "k_composition";

// Where a head attends.
inline constexpr const char* kPrev = "prev";
inline constexpr const char* kNext = "next";
inline constexpr const char* kDup = "dup";
inline constexpr const char* kInd = "ind";
inline constexpr const char* kAttention = "attention";  // at one offset, in a kernels table
inline constexpr const char* kPrevOnOneProbe = "prev_on_one_probe";

// Measures of a whole model.
inline constexpr const char* kInductionLoss = "induction_loss";
inline constexpr const char* kIclScore = "icl_score";
inline constexpr const char* kCePred = "ce_pred";
inline constexpr const char* kCeUnpred = "ce_unpred";
inline constexpr const char* kLoss = "loss";
inline constexpr const char* kHeldOutLoss = "held_out_loss";
inline constexpr const char* kPrevBest = "prev_best";
inline constexpr const char* kIndBest = "ind_best";
inline constexpr const char* kPenalty = "penalty";

// The effects of ablations: how far a loss rises when a part of one head is removed.
inline constexpr const char* kDIndRope = "dInd_rope";
inline constexpr const char* kDIclSym = "dICL_sym";
inline constexpr const char* kDCeSym = "dCE_sym";
inline constexpr const char* kDCeAnti = "dCE_anti";
inline constexpr const char* kDIndHead = "dInd_head";
inline constexpr const char* kDCeHead = "dCE_head";
inline constexpr std::array kEffects{kDIndRope, kDIclSym, kDCeSym, kDCeAnti, kDIndHead, kDCeHead};

/// The measures that a run table has for each head.
inline constexpr std::array kFollowedMeasures{kPrev, kInd, kDHead, kDirFrac, kRopeImagFrac};
/// A run on the paper's task also has each head's mean score on the keys 0 to 8 places back.
inline constexpr std::size_t kKernelOffsets = 9;

/// The column of a run table that holds one head's measure, such as "prev_1_3".
std::string of_head(std::string_view measure, std::size_t layer, std::size_t head);
/// Whether of_head() gives names like this one.
bool is_of_head(std::string_view name);
/// The measure that holds a head's mean score on the key so many places back.
std::string kernel_back(std::size_t places);

/// A measure's rank among the model's heads, from 0 to 1.
std::string percentile(std::string_view measure);
/// A measure's median over the model's heads.
std::string median(std::string_view measure);
/// A measure's mean and deviation under the matched null, and its distance from that mean.
std::string null_mean(std::string_view measure);
std::string null_std(std::string_view measure);
std::string z_score(std::string_view measure);

/// The columns that go with an effect: the loss before the ablation, the number of sequences, the
/// effect on a sweep's first few sequences, and its standard error.
std::string baseline(std::string_view effect);
std::string sequences(std::string_view effect);
std::string screen(std::string_view effect);
std::string standard_error(std::string_view effect);

/// How a measure is shown to a reader.
struct Measure {
  std::string_view name;
  const char* meaning;
  const char* unit;
  /// The least range that an axis should cover. A real effect fills much of it.
  double from = 0;
  double to = 1;
  /// The value at which nothing has happened.
  double neutral = 0;
};
/// Null for a column that has no plain name.
const Measure* find_measure(std::string_view name);
/// What a column holds, such as "attention on the previous token"; or else its name.
std::string meaning(std::string_view name);

}  // namespace qkspec::column
