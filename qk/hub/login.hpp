// The user's token, from where Hugging Face's own clients keep it.
#pragma once

#include "qk/support/files.hpp"

namespace qkspec::hub {

/// $HF_HOME, else huggingface in the user's cache.
Path hub_home();

struct Login {
  std::string token;  // empty if there is none to send
  /// A login through the browser lasts some days, and only Hugging Face's clients renew it. Once it
  /// has expired it is not sent, since the hub would then refuse public models too.
  bool expired = false;
};
Login find_login();

/// `text` without these characters at either end.
std::string strip(std::string text, const char* characters = " \t\r\n");

}  // namespace qkspec::hub
