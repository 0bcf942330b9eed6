#pragma once

#include <atomic>
#include <functional>
#include <mutex>
#include <string>
#include <thread>
#include <vector>

namespace qkspec::test {

struct HttpRequest {
  std::string method;
  std::string path;
  std::string text;  // the whole head

  [[nodiscard]] std::string header(const std::string& name) const;
};

/// A whole response. `headers` are lines that each end in CRLF.
std::string http_response(const HttpRequest& request, int status, const std::string& body = "",
                          const std::string& headers = "");
/// 200, or 206 or 416 if a range is asked for.
std::string http_file(const HttpRequest& request, const std::string& body,
                      const std::string& headers = "");

/// Answers one request at a time on a free loopback port, with the bytes that `handler` returns.
class Server {
 public:
  explicit Server(std::function<std::string(const HttpRequest&)> handler);
  Server(const Server&) = delete;
  Server& operator=(const Server&) = delete;
  ~Server();

  std::vector<HttpRequest> requests();
  std::string url;
  /// If set, the next answer leaves its connection open, until the client gives up.
  std::atomic<bool> stall = false;

 private:
  void serve(int connection);

  std::function<std::string(const HttpRequest&)> handler_;
  int listener_;
  std::mutex mutex_;
  std::vector<HttpRequest> requests_;
  std::thread thread_;
};

}  // namespace qkspec::test
