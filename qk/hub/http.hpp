// One HTTP request, on libcurl. Proxy variables, CURL_CA_BUNDLE and SSL_CERT_FILE are honoured.
#pragma once

#include <cstdint>
#include <functional>
#include <map>
#include <stdexcept>
#include <string>
#include <string_view>

namespace qkspec::hub {

/// The server cannot be reached, or will not give the file. Callers may go on without it.
struct Unavailable : std::runtime_error {
  using std::runtime_error::runtime_error;
};

struct Response {
  long status = 0;      // 0 if there was no answer
  std::string error{};  // why the transfer broke off, if it did
  bool connected = false;
  bool timed_out = false;                        // after the request was sent
  std::map<std::string, std::string> headers{};  // names in lower case

  [[nodiscard]] std::string header(const std::string& name) const;
  [[nodiscard]] bool is_redirect() const;
  /// "HTTP 404: Entry not found", or the transfer's error.
  [[nodiscard]] std::string describe() const;
};

struct Request {
  std::string url;
  std::string token{};       // sent as a bearer token unless empty
  std::uint64_t offset = 0;  // the first byte wanted
  /// Receives the body of a 200 or 206, and may throw. Without it the request is a HEAD.
  std::function<void(const Response&, std::string_view)> sink{};
  bool patient = false;  // whether a HEAD may take twice the usual time
};

/// Follows redirects: all for a GET, and those within the host for a HEAD, since the hub describes
/// a file in the redirect that leads away from it. The token never goes to another host or port.
Response send(Request request);

/// Whether to try again after `failures` tries in a row without progress. If so, this first waits
/// as long as the server asked, or a doubling time. A server that was never reached is not retried.
bool wait_to_retry(const Response& response, int failures);

/// Percent-encodes all but unreserved characters, slashes too.
std::string percent_encode(std::string_view text);

}  // namespace qkspec::hub
