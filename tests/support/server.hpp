#pragma once

#include <functional>
#include <map>
#include <memory>
#include <mutex>
#include <string>
#include <thread>
#include <vector>

namespace httplib {
class Server;
}

namespace qkspec::test {

using HttpHeaders = std::map<std::string, std::string>;

struct HttpRequest {
  std::string method;
  std::string path;  // as it was sent
  HttpHeaders headers;

  [[nodiscard]] std::string header(const std::string& name) const {
    return headers.contains(name) ? headers.at(name) : "";
  }
};

struct HttpResponse {
  int status = 200;
  std::string body{};
  HttpHeaders headers{};
  /// After this many bytes of the body the connection is dropped, or left idle if `stall`.
  std::size_t cut_after = SIZE_MAX;
  bool stall = false;
};

/// 200, or 206 or 416 if a range is asked for.
HttpResponse http_file(const HttpRequest& request, const std::string& body,
                       const HttpHeaders& headers = {});

/// Serves on a free loopback port. The handler is called for one request at a time.
class Server {
 public:
  explicit Server(const std::function<HttpResponse(const HttpRequest&)>& handler);
  ~Server();

  std::vector<HttpRequest> requests();
  std::string url;

 private:
  std::unique_ptr<httplib::Server> server_;
  std::mutex mutex_;
  std::vector<HttpRequest> requests_;
  std::thread thread_;
};

}  // namespace qkspec::test
