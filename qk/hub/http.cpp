#include "qk/hub/http.hpp"

#include <curl/curl.h>

#include <algorithm>
#include <charconv>
#include <exception>
#include <memory>
#include <thread>

#include "qk/support/build_info.hpp"
#include "qk/support/error.hpp"
#include "qk/support/lower_case.hpp"
#include "qk/support/progress.hpp"

namespace qkspec::hub {
namespace {

constexpr long kConnectSeconds = 5;
constexpr long kHeadSeconds = 10;
constexpr long kStallSeconds = 60;
constexpr int kMaxRedirects = 10;
constexpr int kMaxFailures = 4;
constexpr long kLongestWaitSeconds = 300;

constexpr std::chrono::milliseconds kPollTime{100};  // between two looks for Ctrl-C

void hear_interrupt() {
  if (Listener* listener = Listener::current) listener->poll();
}

// As curl_easy_perform, which however can sleep for a whole second.
CURLcode perform(CURL* handle) {
  const auto close = [&](CURLM* multi) {
    curl_multi_remove_handle(multi, handle);
    curl_multi_cleanup(multi);
  };
  const std::unique_ptr<CURLM, decltype(close)> multi(curl_multi_init(), close);
  CURLMcode code = curl_multi_add_handle(multi.get(), handle);
  for (int running = 0; code == CURLM_OK;) {
    hear_interrupt();
    code = curl_multi_perform(multi.get(), &running);
    if (code != CURLM_OK || running == 0) break;
    code = curl_multi_poll(multi.get(), nullptr, 0, kPollTime.count(), nullptr);
  }
  int queued = 0;
  const CURLMsg* done = curl_multi_info_read(multi.get(), &queued);
  return done != nullptr ? done->data.result : CURLE_FAILED_INIT;
}

long number_in(std::string_view text, long otherwise) {
  std::from_chars(text.data(), text.data() + text.size(), otherwise);
  return otherwise;
}

long seconds_in(const char* variable, long otherwise) {
  constexpr long kMostSeconds = 30'000;  // that every version of libcurl takes
  const long seconds = number_in(environment(variable).value_or(""), 0);
  return seconds > 0 ? std::min(seconds, kMostSeconds) : otherwise;
}

struct Transfer {
  const Request& request;
  Response response{};
  std::exception_ptr error{};

  static std::size_t on_header(char* data, std::size_t /*one*/, std::size_t size, Transfer* self) {
    std::string_view line(data, size);
    line = line.substr(0, line.find_last_not_of(" \r\n") + 1);
    const std::size_t colon = line.find(':');
    if (line.starts_with("HTTP/")) {
      self->response.headers.clear();  // a proxy's answer may have come first
      self->response.status = number_in(line.substr(line.find(' ') + 1), 0);
    } else if (colon != std::string::npos) {
      const std::string name = lower_case(std::string(line.substr(0, colon)));
      self->response.headers[name] =
          line.substr(std::min(line.find_first_not_of(' ', colon + 1), line.size()));
    }
    return size;
  }

  static std::size_t on_body(char* data, std::size_t /*one*/, std::size_t size, Transfer* self) {
    if (self->response.status != 200 && self->response.status != 206) return size;
    try {
      self->request.sink(self->response, {data, size});
      return size;
    } catch (...) {  // an exception must not cross libcurl's frames
      self->error = std::current_exception();
      return 0;
    }
  }
};

// Scheme, host and port.
std::string_view origin(std::string_view url) {
  return url.substr(0, url.find_first_of("/?#", url.find("//") + 2));
}

Response send_once(const Request& request, std::string& redirect) {
  const std::unique_ptr<CURL, void (*)(CURL*)> handle(curl_easy_init(), curl_easy_cleanup);
  if (!handle) fail("libcurl could not start; check its installation");
  const auto set = [&](CURLoption option, auto value) {
    curl_easy_setopt(handle.get(), option, value);
  };
  Transfer transfer{request};
  set(CURLOPT_URL, request.url.c_str());
  set(CURLOPT_USERAGENT, ("qkspec/" + version()).c_str());
  set(CURLOPT_NOSIGNAL, 1L);
#if LIBCURL_VERSION_NUM >= 0x075700
  set(CURLOPT_QUICK_EXIT, 1L);  // do not wait for a name lookup that was given up
#endif
  set(CURLOPT_NOBODY, request.sink ? 0L : 1L);
  set(CURLOPT_CONNECTTIMEOUT, seconds_in("HF_HUB_ETAG_TIMEOUT", kConnectSeconds));
  if (request.sink) {
    set(CURLOPT_LOW_SPEED_LIMIT, 1L);
    set(CURLOPT_LOW_SPEED_TIME, seconds_in("HF_HUB_DOWNLOAD_TIMEOUT", kStallSeconds));
  } else {
    set(CURLOPT_TIMEOUT,
        seconds_in("HF_HUB_ETAG_TIMEOUT", kHeadSeconds * (request.patient ? 2 : 1)));
  }
  set(CURLOPT_HEADERFUNCTION, &Transfer::on_header);
  set(CURLOPT_HEADERDATA, &transfer);
  set(CURLOPT_WRITEFUNCTION, &Transfer::on_body);
  set(CURLOPT_WRITEDATA, &transfer);
  for (const char* name : {"SSL_CERT_FILE", "CURL_CA_BUNDLE"}) {  // the later one wins
    if (const auto bundle = environment(name)) set(CURLOPT_CAINFO, bundle->c_str());
  }
  if (const auto folder = environment("SSL_CERT_DIR")) set(CURLOPT_CAPATH, folder->c_str());
  const std::unique_ptr<curl_slist, void (*)(curl_slist*)> headers(
      curl_slist_append(nullptr, "Accept-Encoding: identity"), curl_slist_free_all);
  if (!request.token.empty())
    curl_slist_append(headers.get(), ("Authorization: Bearer " + request.token).c_str());
  if (request.offset > 0)
    curl_slist_append(headers.get(), fmt::format("Range: bytes={}-", request.offset).c_str());
  set(CURLOPT_HTTPHEADER, headers.get());

  const CURLcode code = perform(handle.get());
  if (transfer.error) std::rethrow_exception(transfer.error);
  if (code != CURLE_OK) transfer.response.error = curl_easy_strerror(code);
  long sent = 0;
  curl_easy_getinfo(handle.get(), CURLINFO_REQUEST_SIZE, &sent);
  // A server that takes the request and never answers is as good as unreachable.
  transfer.response.connected =
      transfer.response.status != 0 || (sent > 0 && code != CURLE_OPERATION_TIMEDOUT);
  transfer.response.timed_out = sent > 0 && code == CURLE_OPERATION_TIMEDOUT;
  const char* next = nullptr;
  curl_easy_getinfo(handle.get(), CURLINFO_REDIRECT_URL, &next);
  redirect = next != nullptr ? next : "";
  return transfer.response;
}

}  // namespace

std::string Response::header(const std::string& name) const {
  const auto found = headers.find(name);
  return found == headers.end() ? "" : found->second;
}

bool Response::is_redirect() const { return status / 100 == 3 && !header("location").empty(); }

std::string Response::describe() const {
  if (!error.empty()) return error;
  const std::string message = header("x-error-message");
  return fmt::format("HTTP {}{}{:.200}", status, message.empty() ? "" : ": ", message);
}

Response send(Request request) {
  for (int hop = 0; hop <= kMaxRedirects; ++hop) {
    if (!request.url.starts_with("https://") && !request.url.starts_with("http://")) {
      if (hop == 0) fail("{}: is not an http or https address; check the endpoint", request.url);
      return {.error = "the server redirects to what is not an http or https address"};
    }
    std::string next;
    Response response = send_once(request, next);
    const bool relative = response.header("location").find("//") == std::string::npos;
    const bool moved =
        origin(next) == origin(request.url) && response.header("x-linked-etag").empty();
    if (!response.is_redirect() || !(request.sink || relative || moved)) return response;
    if (origin(next) != origin(request.url)) request.token.clear();
    request.url = next;
  }
  return {.error = "the server redirects in a loop"};
}

bool wait_to_retry(const Response& response, int failures) {
  const long status = response.status;
  const bool transient = status == 408 || status == 429 || status == 500 ||
                         (status >= 502 && status <= 504) ||
                         (response.connected && !response.error.empty() && status < 400);
  if (!transient || failures >= kMaxFailures) return false;
  const std::string limit = response.header("ratelimit");
  const std::size_t reset = status == 429 ? limit.find("t=") : std::string::npos;
  const long asked = number_in(
      reset != std::string::npos ? limit.substr(reset + 2) : response.header("retry-after"), -1);
  if (asked > kLongestWaitSeconds) return false;
  if (asked > 1)
    inform(fmt::format("{}; waiting {} s as the server asks", response.describe(), asked));
  for (std::chrono::milliseconds left(asked >= 0 ? 1000 * asked : 125L << failures);
       left.count() > 0; left -= kPollTime) {
    hear_interrupt();
    std::this_thread::sleep_for(std::min(left, kPollTime));
  }
  return true;
}

std::string percent_encode(std::string_view text) {
  std::string encoded;
  for (const char c : text) {
    const auto byte = static_cast<unsigned char>(c);
    const bool plain = std::isalnum(byte) != 0 || c == '-' || c == '_' || c == '.' || c == '~';
    encoded += plain ? std::string(1, c) : fmt::format("%{:02X}", byte);
  }
  return encoded;
}

}  // namespace qkspec::hub
