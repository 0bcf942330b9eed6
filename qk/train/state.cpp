// Format 1: the line "qkspec training state 1"; a line with the SHA-256 of all that follows; lines
// with the identity, the instruction sets, and "step count finished seconds"; `count` parameters,
// first moments and second moments as little-endian float32; the evaluations as CSV.
#include "qk/train/state.hpp"

#include <array>
#include <bit>
#include <cstring>
#include <sstream>

#include "qk/support/digest.hpp"
#include "qk/support/error.hpp"
#include "qk/support/outputs.hpp"
#include "qk/table/csv.hpp"

namespace qkspec::train {
namespace {

static_assert(std::endian::native == std::endian::little);
constexpr std::string_view kSignature = "qkspec training state ";

std::string take_line(std::string_view& rest) {
  std::string line(rest.substr(0, rest.find('\n')));
  rest.remove_prefix(std::min(rest.size(), line.size() + 1));
  return line;
}

std::string_view bytes_in(std::span<const float> values) {
  return {reinterpret_cast<const char*>(values.data()), values.size_bytes()};
}

}  // namespace

void save_state(const Path& path, const State& state, std::span<const float> parameters,
                const Optimiser& optimiser) {
  const std::string head =
      fmt::format("{}\n{}\n{} {} {:d} {}\n", state.identity, state.instruction_sets, optimiser.step,
                  parameters.size(), state.finished, state.seconds);
  const std::string rows = to_csv(state.rows);
  const std::array<std::string_view, 5> body{head, bytes_in(parameters), bytes_in(optimiser.mean),
                                             bytes_in(optimiser.square), rows};
  PendingFile file(path);
  file.write(fmt::format("{}1\n{}\n", kSignature, sha256_of_pieces(body)));
  for (const std::string_view piece : body) file.write(piece);
  file.finish();
  file.publish();
}

State load_state(const Path& path) {
  const MappedFile file(path);
  std::string_view rest = file.bytes();
  const std::string signature = take_line(rest);
  if (signature.starts_with(kSignature) && signature.substr(kSignature.size()) != "1") {
    fail("{}: was saved by a later release of qkspec; resume it with that one", path.string());
  }
  const std::string digest = take_line(rest);
  const bool intact = signature.starts_with(kSignature) && digest == sha256(rest);
  State state;
  state.identity = take_line(rest);
  state.instruction_sets = take_line(rest);
  std::istringstream numbers(take_line(rest));
  std::size_t count = 0;
  numbers >> state.optimiser.step >> count >> state.finished >> state.seconds;
  if (!intact || !numbers || count == 0 || count > rest.size() / (3 * sizeof(float))) {
    fail("{}: is damaged or is not training state; delete it to train from the start",
         path.string());
  }
  for (auto* values : {&state.parameters, &state.optimiser.mean, &state.optimiser.square}) {
    values->resize(count);
    std::memcpy(values->data(), rest.data(), count * sizeof(float));
    rest.remove_prefix(count * sizeof(float));
  }
  state.rows = parse_csv(rest, path.string(), {.decimal_mark = '.'});
  return state;
}

}  // namespace qkspec::train
