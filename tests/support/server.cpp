#include "tests/support/server.hpp"

#include <netinet/in.h>
#include <sys/socket.h>
#include <unistd.h>

#include <cstdlib>

#include "qk/support/error.hpp"

namespace qkspec::test {

std::string HttpRequest::header(const std::string& name) const {
  const std::size_t line = text.find("\r\n" + name + ": ");
  if (line == std::string::npos) return "";
  const std::size_t value = line + name.size() + 4;
  return text.substr(value, text.find('\r', value) - value);
}

std::string http_response(const HttpRequest& request, int status, const std::string& body,
                          const std::string& headers) {
  return fmt::format("HTTP/1.1 {} X\r\nContent-Length: {}\r\nConnection: close\r\n{}\r\n", status,
                     body.size(), headers) +
         (request.method == "HEAD" ? "" : body);
}

std::string http_file(const HttpRequest& request, const std::string& body,
                      const std::string& headers) {
  const std::string range = request.header("Range");
  if (range.empty()) return http_response(request, 200, body, headers);
  const std::size_t first = std::stoul(range.substr(range.find('=') + 1));
  return first < body.size() ? http_response(request, 206, body.substr(first), headers)
                             : http_response(request, 416);
}

Server::Server(std::function<std::string(const HttpRequest&)> handler)
    : handler_(std::move(handler)), listener_(socket(AF_INET, SOCK_STREAM | SOCK_CLOEXEC, 0)) {
  setenv("no_proxy", "127.0.0.1", 1);
  sockaddr_in address{};
  address.sin_family = AF_INET;
  address.sin_addr.s_addr = htonl(INADDR_LOOPBACK);
  socklen_t size = sizeof address;
  auto* generic = reinterpret_cast<sockaddr*>(&address);
  if (bind(listener_, generic, size) != 0 || listen(listener_, 8) != 0 ||
      getsockname(listener_, generic, &size) != 0) {
    fail("the test server cannot listen on loopback");
  }
  url = fmt::format("http://127.0.0.1:{}", ntohs(address.sin_port));
  thread_ = std::thread([this] {
    for (int connection = 0; (connection = accept4(listener_, nullptr, nullptr, SOCK_CLOEXEC)) >= 0;
         close(connection))
      serve(connection);
  });
}

Server::~Server() {
  shutdown(listener_, SHUT_RDWR);
  thread_.join();
  close(listener_);
}

void Server::serve(int connection) {
  std::string text;
  for (char c = 0; !text.ends_with("\r\n\r\n") && read(connection, &c, 1) == 1;) text += c;
  const std::size_t space = text.find(' ');
  const HttpRequest request{text.substr(0, space),
                            text.substr(space + 1, text.find(' ', space + 1) - space - 1), text};
  const std::scoped_lock lock(mutex_);
  requests_.push_back(request);
  const std::string response = handler_(request);
  send(connection, response.data(), response.size(), MSG_NOSIGNAL);
  if (!stall.exchange(false)) return;
  for (char c = 0; read(connection, &c, 1) == 1;) {
  }
}

std::vector<HttpRequest> Server::requests() {
  const std::scoped_lock lock(mutex_);
  return requests_;
}

}  // namespace qkspec::test
