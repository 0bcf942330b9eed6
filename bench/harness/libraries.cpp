#include "bench/harness/libraries.hpp"

#include <curl/curl.h>
#include <fmt/format.h>
#include <openssl/crypto.h>
#include <zlib.h>

#include "qk/eig/blas.hpp"

namespace qkspec::bench {

std::string library_versions() {
  const std::string blas = eig::blas_kernel();  // its name, its version and its kernel
  return fmt::format("{}, {}, libcurl {}, OpenSSL {}, zlib {}", QKSPEC_LIBRARIES,
                     blas.substr(0, blas.rfind(' ')), curl_version_info(CURLVERSION_NOW)->version,
                     OpenSSL_version(OPENSSL_VERSION_STRING), zlibVersion());
}

}  // namespace qkspec::bench
