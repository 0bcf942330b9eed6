#include "qk/support/digest.hpp"

#include <openssl/evp.h>

#include <algorithm>
#include <array>
#include <memory>

#include "qk/support/error.hpp"
#include "qk/support/parallel.hpp"

namespace qkspec {
namespace {

std::string digest(const EVP_MD* kind, std::span<const std::string_view> pieces) {
  const std::unique_ptr<EVP_MD_CTX, void (*)(EVP_MD_CTX*)> context(EVP_MD_CTX_new(),
                                                                   EVP_MD_CTX_free);
  std::array<unsigned char, EVP_MAX_MD_SIZE> result{};
  unsigned size = 0;
  const auto add = [&](std::string_view piece) {
    return EVP_DigestUpdate(context.get(), piece.data(), piece.size()) == 1;
  };
  if (!context || EVP_DigestInit_ex(context.get(), kind, nullptr) != 1 ||
      !std::ranges::all_of(pieces, add) ||
      EVP_DigestFinal_ex(context.get(), result.data(), &size) != 1) {
    fail("OpenSSL could not compute a digest; check its installation");
  }
  std::string hex;
  for (unsigned i = 0; i < size; ++i) hex += fmt::format("{:02x}", result[i]);
  return hex;
}

}  // namespace

std::string sha256(std::string_view bytes) { return sha256_of_pieces({&bytes, 1}); }

std::string sha256_of_pieces(std::span<const std::string_view> pieces) {
  return digest(EVP_sha256(), pieces);
}

// GHASH, the polynomial hash of AES-GCM, over each piece; then SHA-256 over those.
std::string fast_digest(std::string_view bytes) {
  constexpr std::size_t kPiece = std::size_t{1} << 24;
  constexpr int kTag = 16;
  const std::size_t pieces = bytes.size() / kPiece + 1;
  std::string tags(pieces * kTag, '\0');
  parallel_for(pieces, [&](std::size_t index, std::size_t) {
    const std::unique_ptr<EVP_CIPHER_CTX, void (*)(EVP_CIPHER_CTX*)> context(EVP_CIPHER_CTX_new(),
                                                                             EVP_CIPHER_CTX_free);
    const std::string_view piece = bytes.substr(index * kPiece, kPiece);
    std::array<unsigned char, kTag> zeros{};
    int size = 0;
    if (!context ||
        EVP_EncryptInit_ex(context.get(), EVP_aes_128_gcm(), nullptr, zeros.data(), zeros.data()) !=
            1 ||
        EVP_EncryptUpdate(context.get(), nullptr, &size,
                          reinterpret_cast<const unsigned char*>(piece.data()),
                          static_cast<int>(piece.size())) != 1 ||
        EVP_EncryptFinal_ex(context.get(), zeros.data(), &size) != 1 ||
        EVP_CIPHER_CTX_ctrl(context.get(), EVP_CTRL_GCM_GET_TAG, kTag, &tags[index * kTag]) != 1) {
      fail("OpenSSL could not compute a digest; check its installation");
    }
  });
  return sha256(tags);
}

std::string git_blob_sha1(std::string_view bytes) {
  const std::string prefix = fmt::format("blob {}{}", bytes.size(), '\0');
  return digest(EVP_sha1(), std::array<std::string_view, 2>{prefix, bytes});
}

}  // namespace qkspec
