// The names of repositories, and of the files in them.
#include <algorithm>
#include <cctype>

#include "qk/hub/hub.hpp"

namespace qkspec::hub {

std::string full_name(const std::string& name) {
  const auto among = [&](std::initializer_list<std::string_view> names) {
    return std::ranges::count(names, name) > 0;
  };
  if (among({"gpt2", "gpt2-medium", "gpt2-large", "gpt2-xl"})) return "openai-community/" + name;
  if (among(
          {"distilgpt2", "distilroberta-base", "distilbert-base-uncased", "distilbert-base-cased"}))
    return "distilbert/" + name;
  if (among({"bert-base-uncased", "bert-base-cased", "bert-large-uncased", "bert-large-cased",
             "bert-base-multilingual-cased"}))
    return "google-bert/" + name;
  if (among({"roberta-base", "roberta-large", "xlm-roberta-base", "xlm-roberta-large"}))
    return "FacebookAI/" + name;
  return name;
}

bool is_repository_name(const std::string& name) {
  const auto allowed = [](unsigned char c) {
    return std::isalnum(c) != 0 || c == '-' || c == '_' || c == '.' || c == '/';
  };
  return is_contained(name) && std::all_of(name.begin(), name.end(), allowed) &&
         std::count(name.begin(), name.end(), '/') <= 1 && !name.starts_with('.') &&
         !name.ends_with('/');
}

bool is_contained(const std::string& path) {
  const Path parts(path);
  return !path.empty() && parts.is_relative() &&
         std::find(parts.begin(), parts.end(), "..") == parts.end();
}

}  // namespace qkspec::hub
