#include "qk/hub/login.hpp"

#include <ctime>
#include <sstream>

#include "qk/hub/download.hpp"
#include "qk/support/build_info.hpp"
#include "qk/support/error.hpp"

namespace qkspec::hub {
namespace {

std::string text_if_any(const Path& file) {
  std::error_code unreadable;
  return std::filesystem::is_regular_file(file, unreadable) ? read_file(file) : "";
}

// The file has a section for each login, with its hf_token and perhaps its expires_at.
bool has_expired(const std::string& token, const Path& stored_tokens) {
  std::istringstream lines(text_if_any(stored_tokens) + "\n[");
  std::map<std::string, std::string> section;
  for (std::string line; std::getline(lines, line);) {
    if (const std::size_t sign = line.find('='); !line.starts_with('[')) {
      section[strip(line.substr(0, sign))] = strip(line.substr(sign + 1));
    } else if (section["hf_token"] == token) {
      const long long end = std::strtoll(section["expires_at"].c_str(), nullptr, 10);
      return end > 0 && end <= std::time(nullptr);
    } else {
      section.clear();
    }
  }
  return false;
}

}  // namespace

std::string strip(std::string text, const char* characters) {
  text.erase(text.find_last_not_of(characters) + 1);
  return text.erase(0, text.find_first_not_of(characters));
}

Path hub_home() { return expanded(environment("HF_HOME").value_or(user_cache() / "huggingface")); }

Login find_login() {
  if (is_switched_on("HF_HUB_DISABLE_IMPLICIT_TOKEN")) return {};
  const Path file = expanded(environment("HF_TOKEN_PATH").value_or(hub_home() / "token"));
  std::string token =
      strip(environment("HF_TOKEN").value_or(environment("HUGGING_FACE_HUB_TOKEN").value_or("")));
  if (token.empty()) {
    token = strip(text_if_any(file));
    if (!token.empty() && has_expired(token, file.parent_path() / "stored_tokens"))
      return {"", true};
  }
  if (printable(token) != token)
    fail("the Hugging Face token spans lines; set HF_TOKEN to the token alone");
  return {token};
}

}  // namespace qkspec::hub
