#include "qk/support/digest.hpp"

#include <openssl/evp.h>

#include <array>
#include <memory>

#include "qk/support/error.hpp"

namespace qkspec {
namespace {

std::string digest(const EVP_MD* kind, std::string_view prefix, std::string_view bytes) {
  const std::unique_ptr<EVP_MD_CTX, void (*)(EVP_MD_CTX*)> context(EVP_MD_CTX_new(),
                                                                   EVP_MD_CTX_free);
  std::array<unsigned char, EVP_MAX_MD_SIZE> result{};
  unsigned size = 0;
  if (!context || EVP_DigestInit_ex(context.get(), kind, nullptr) != 1 ||
      EVP_DigestUpdate(context.get(), prefix.data(), prefix.size()) != 1 ||
      EVP_DigestUpdate(context.get(), bytes.data(), bytes.size()) != 1 ||
      EVP_DigestFinal_ex(context.get(), result.data(), &size) != 1) {
    fail("OpenSSL could not compute a digest; check its installation");
  }
  std::string hex;
  for (unsigned i = 0; i < size; ++i) hex += fmt::format("{:02x}", result[i]);
  return hex;
}

}  // namespace

std::string sha256(std::string_view bytes) { return digest(EVP_sha256(), "", bytes); }

std::string git_blob_sha1(std::string_view bytes) {
  return digest(EVP_sha1(), fmt::format("blob {}{}", bytes.size(), '\0'), bytes);
}

}  // namespace qkspec
