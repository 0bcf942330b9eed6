// Format 1: the line "qkspec training state 1"; a line with the SHA-256 of all that follows; lines
// with the identity, the instruction sets, and "step count finished seconds"; `count` parameters,
// first moments and second moments as little-endian float32; the evaluations as CSV.
#include "qk/train/state.hpp"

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

}  // namespace

void save_state(const Path& path, const State& state) {
  std::string body =
      fmt::format("{}\n{}\n{} {} {:d} {}\n", state.identity, state.instruction_sets,
                  state.optimiser.step, state.parameters.size(), state.finished, state.seconds);
  for (const auto* values : {&state.parameters, &state.optimiser.mean, &state.optimiser.square}) {
    body.append(reinterpret_cast<const char*>(values->data()), values->size() * sizeof(float));
  }
  body += to_csv(state.rows);
  write_file(path, fmt::format("{}1\n{}\n", kSignature, sha256(body)) + body);
}

State load_state(const Path& path) {
  const std::string bytes = read_file(path, SIZE_MAX);
  std::string_view rest = bytes;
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
  state.rows = parse_csv(rest, path.string());
  return state;
}

}  // namespace qkspec::train
