#include "tests/support/server.hpp"

#include <httplib.h>

namespace qkspec::test {

HttpResponse http_file(const HttpRequest& request, const std::string& body,
                       const HttpHeaders& headers) {
  const std::string range = request.header("Range");
  if (range.empty()) return {200, body, headers};
  const std::size_t first = std::stoul(range.substr(range.find('=') + 1));
  return first < body.size() ? HttpResponse{206, body.substr(first), headers} : HttpResponse{416};
}

Server::Server(const std::function<HttpResponse(const HttpRequest&)>& handler)
    : server_(std::make_unique<httplib::Server>()) {
  using namespace std::chrono_literals;
  setenv("no_proxy", "127.0.0.1", 1);
  server_->set_keep_alive_max_count(1);
  server_->Get(".*", [this, handler](const httplib::Request& in, httplib::Response& out) {
    const_cast<httplib::Request&>(in).ranges.clear();  // the handler may choose to ignore a range
    const std::scoped_lock lock(mutex_);
    const HttpResponse answer = handler(requests_.emplace_back(
        HttpRequest{in.method, in.target, {in.headers.begin(), in.headers.end()}}));
    out.status = answer.status;
    for (const auto& [name, value] : answer.headers) out.set_header(name, value);
    if (answer.body.empty()) return;
    out.set_content_provider(answer.body.size(), "application/octet-stream",
                             [answer](std::size_t, std::size_t size, httplib::DataSink& sink) {
                               sink.write(answer.body.data(), std::min(size, answer.cut_after));
                               while (answer.stall && sink.is_writable())
                                 std::this_thread::sleep_for(10ms);
                               return size <= answer.cut_after;
                             });
  });
  url = "http://127.0.0.1:" + std::to_string(server_->bind_to_any_port("127.0.0.1"));
  thread_ = std::thread([this] { server_->listen_after_bind(); });
  while (!server_->is_running()) std::this_thread::sleep_for(1ms);
}

Server::~Server() {
  server_->stop();
  thread_.join();
}

std::vector<HttpRequest> Server::requests() {
  const std::scoped_lock lock(mutex_);
  return requests_;
}

}  // namespace qkspec::test
