// The bridge between the Python package and the library. qkspec/_core.pyi describes each function.
#pragma once

#include <nanobind/nanobind.h>
#include <nanobind/ndarray.h>
#include <nanobind/stl/filesystem.h>
#include <nanobind/stl/map.h>
#include <nanobind/stl/optional.h>
#include <nanobind/stl/pair.h>
#include <nanobind/stl/string.h>
#include <nanobind/stl/tuple.h>
#include <nanobind/stl/variant.h>
#include <nanobind/stl/vector.h>

#include <memory>

#include "bench/report/document.hpp"
#include "qk/options/settings.hpp"
#include "qk/support/error.hpp"

namespace qkspec::python {

namespace nb = nanobind;

/// For a function that touches no Python object, so that Python's other threads can run.
using Unlocked = nb::call_guard<nb::gil_scoped_release>;
using Keywords = std::map<std::string, Words>;
/// A table, and the JSON that says how it was made.
using Measured = std::pair<Table, std::string>;

Measured measured(Table table, const Row& provenance);

/// A page, the same for a notebook's cell, and the SVG of each chart by its name.
using Drawn =
    std::tuple<std::string, std::string, std::vector<std::pair<std::string, std::string>>>;
Drawn drawn(bench::Html html);

template <class Options>
Options from_keywords(const Keywords& keywords, Options options = {}) {
  const Settings settings = settings_of(options);
  for (const Setting& setting : settings) {
    const auto given = keywords.find(setting.keyword());
    if (setting.field.kind == Field::Kind::Switch && given != keywords.end() &&
        given->second != Words{"True"})
      fail("{} is {}; give True or False", given->first, given->second.at(0));
  }
  read_keywords(settings, keywords);
  return options;
}

/// Hands the values to NumPy without a copy.
template <class T>
nb::ndarray<nb::numpy, T> to_numpy(std::vector<T> values,
                                   std::initializer_list<std::size_t> shape) {
  auto held = std::make_unique<std::vector<T>>(std::move(values));
  const nb::capsule owner(
      held.get(), [](void* vector) noexcept { delete static_cast<std::vector<T>*>(vector); });
  return {held.release()->data(), shape, owner};
}

void define_tables(nb::module_& module);
void define_models(nb::module_& module);
void define_commands(nb::module_& module);

}  // namespace qkspec::python
