// The report's CSS.
#pragma once

#include <string>

namespace qkspec::bench {

/// Rules that touch only what is inside an element of the class "qkspec".
std::string scoped_style();
/// What a whole page adds to them: its margins, and dark colours for a reader who prefers those.
std::string page_style();

}  // namespace qkspec::bench
