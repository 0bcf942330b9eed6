// A struct declares its JSON fields once, in a function declare(JsonFields&, Struct&), and that
// serves both writing and reading. An enumeration gives its spellings by names_of(value).
#pragma once

#include <nlohmann/json.hpp>
#include <optional>

#include "qk/table/table.hpp"

namespace qkspec::bench {

using Json = nlohmann::ordered_json;

class JsonFields {
 public:
  /// A field that every release has written.
  template <class T>
  void required(const char* name, T& value) {
    if (source_ != nullptr) return read(source_->at(name), value);
    written_[name] = write(value);
  }
  /// A field that a file may lack, since it is newer or is written only `when` it says something.
  template <class T>
  void optional(const char* name, T& value, bool when = true) {
    if (source_ != nullptr ? source_->contains(name) : when) required(name, value);
  }
  [[nodiscard]] bool is_reading() const { return source_ != nullptr; }
  [[nodiscard]] bool has(const char* name) const { return is_reading() && source_->contains(name); }
  /// A field that follows from the others, and so is never read.
  void derived(const char* name, Json value) { written_[name] = std::move(value); }

  /// A number that is not finite is written as null, and so is an empty optional.
  template <class T>
  static Json write(T& value) {
    if constexpr (std::is_enum_v<T>) {
      return names_of(value).of(value);
    } else if constexpr (kIsOptional<T>) {
      return value ? write(*value) : Json();
    } else if constexpr (kIsVector<T>) {
      Json list = Json::array();
      for (auto& item : value) list.push_back(write(item));
      return list;
    } else if constexpr (requires(JsonFields fields) { declare(fields, value); }) {
      JsonFields fields;
      declare(fields, value);
      return std::move(fields.written_);
    } else {
      return Json(value);
    }
  }

  template <class T>
  static void read(const Json& json, T& value) {
    if constexpr (std::is_enum_v<T>) {
      value = names_of(value).parse(json.get<std::string>());
    } else if constexpr (kIsOptional<T>) {
      if (!json.is_null()) read(json, value.emplace());
    } else if constexpr (kIsVector<T>) {
      for (const Json& item : json.get_ref<const Json::array_t&>())
        read(item, value.emplace_back());
    } else if constexpr (requires(JsonFields fields) { declare(fields, value); }) {
      JsonFields fields;
      fields.source_ = &json;
      declare(fields, value);
    } else if constexpr (std::is_same_v<T, double>) {
      value = json.is_null() ? kMissing : json.get<double>();
    } else {
      json.get_to(value);
    }
  }

 private:
  template <class T>
  static constexpr bool kIsOptional = requires(T value) {
    value.has_value();
  };
  template <class T>
  static constexpr bool kIsVector = requires(T value) {
    value.emplace_back();
  };

  const Json* source_ = nullptr;  // null while writing
  Json written_ = Json::object();
};

}  // namespace qkspec::bench
