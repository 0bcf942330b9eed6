#pragma once

#include <span>
#include <string>
#include <string_view>

namespace qkspec {

/// Digests in lower-case hexadecimal.
std::string sha256(std::string_view bytes);
/// The SHA-256 of the pieces end to end, which are not copied.
std::string sha256_of_pieces(std::span<const std::string_view> pieces);
/// Tells large files apart at several gigabytes a second, on every thread. Unlike SHA-256, it does
/// not withstand a forger.
std::string fast_digest(std::string_view bytes);
/// The name that git gives a file's content, which the hub uses for small files.
std::string git_blob_sha1(std::string_view bytes);

}  // namespace qkspec
