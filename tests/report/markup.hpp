// Looking into a page.
#pragma once

#include <string>

namespace qkspec::test {

inline constexpr const char* kAwkward = "<b>&\"x";

inline std::size_t count(const std::string& text, const std::string& part) {
  std::size_t found = 0;
  for (std::size_t at = 0; (at = text.find(part, at)) != std::string::npos; at += part.size())
    ++found;
  return found;
}

/// The SVG of the first chart whose title starts so. It throws if there is none.
inline std::string chart_in(const std::string& page, const std::string& title) {
  const std::string rest = page.substr(page.find("aria-label=\"" + title));
  return rest.substr(0, rest.find("</svg>"));
}

/// How strongly a map shades a head, from 0 to 1.
inline double shade_of(const std::string& map, const std::string& head) {
  const std::string before = map.substr(0, map.find("<title>" + head + ": "));
  return std::stod(map.substr(before.rfind("opacity=\"") + 9));
}

}  // namespace qkspec::test
