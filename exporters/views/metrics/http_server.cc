// The endpoint that Prometheus scrapes, on libevent. No client has a thread, and all share one copy
// of the text.
#include <arpa/inet.h>
#include <event2/buffer.h>
#include <event2/bufferevent.h>
#include <event2/event.h>
#include <event2/http.h>
#include <fmt/core.h>
#include <unistd.h>

#include <charconv>
#include <deque>

#include "exporters/views/metrics/outlet.h"
#include "profiler-core/error.h"
#include "profiler-core/io/descriptor.h"

namespace iopro::metrics {
namespace {

constexpr std::size_t kMostConnections = 16;
constexpr std::size_t kLargestRequest = 8192;
constexpr int kSilentSeconds = 30;

template <auto kFree>
struct FreeWith {
  void operator()(auto* object) const { kFree(object); }
};
template <typename Object, auto kFree>
using Owned = std::unique_ptr<Object, FreeWith<kFree>>;

struct Endpoint {
  std::string host;
  std::uint16_t port = 0;

  std::string text() const {
    return host.find(':') == std::string::npos ? fmt::format("{}:{}", host, port)
                                               : fmt::format("[{}]:{}", host, port);
  }
};

Endpoint parse_endpoint(const std::string& address) {
  const std::size_t colon = address.rfind(':');
  Endpoint endpoint{colon == std::string::npos ? "" : address.substr(0, colon)};
  std::string& host = endpoint.host;
  if (host.empty() || host == "localhost") host = "127.0.0.1";
  const bool is_ipv6 = host.starts_with('[') && host.ends_with(']');
  if (is_ipv6) host = host.substr(1, host.size() - 2);
  const std::string_view port = std::string_view(address).substr(colon + 1);
  const auto [rest, failure] = std::from_chars(port.begin(), port.end(), endpoint.port);
  in6_addr number{};
  if (failure != std::errc() || rest != port.end() ||
      ::inet_pton(is_ipv6 ? AF_INET6 : AF_INET, host.c_str(), &number) != 1) {
    throw Error("'{}' is not an address and a port, such as 127.0.0.1:9746 or [::]:9746", address);
  }
  return endpoint;
}

// libevent closes a connection when it is told that its time is up.
void hang_up(bufferevent* connection, int options) {
  bufferevent_trigger_event(connection, BEV_EVENT_READING | BEV_EVENT_TIMEOUT, options);
}

bool is_open(bufferevent* connection) {
  bufferevent_event_cb on_event = nullptr;
  bufferevent_getcb(connection, nullptr, nullptr, &on_event, nullptr);
  return on_event != nullptr;
}

class HttpServer final : public Outlet {
 public:
  HttpServer(const std::string& address, const Exposition& exposition)
      : endpoint_(parse_endpoint(address)), exposition_(exposition) {
    event_set_log_callback([](int /*severity*/, const char* /*message*/) {});
    evhttp* http = http_.get();
    evhttp_set_allowed_methods(http, EVHTTP_REQ_GET);
    evhttp_set_max_headers_size(http, kLargestRequest);
    evhttp_set_max_body_size(http, 0);
    evhttp_set_timeout(http, kSilentSeconds);
    evhttp_set_bevcb(
        http, [](event_base*, void* self) { return static_cast<HttpServer*>(self)->admit(); },
        this);
    evhttp_set_gencb(
        http, [](evhttp_request* to, void* self) { static_cast<HttpServer*>(self)->answer(to); },
        this);
    evhttp_bound_socket* bound =
        evhttp_bind_socket_with_handle(http, endpoint_.host.c_str(), endpoint_.port);
    if (bound == nullptr) throw system_error("cannot listen on " + endpoint_.text());
    // Port 0 leaves the choice to the kernel. Both families have it at the same place.
    sockaddr_in6 chosen{};
    socklen_t size = sizeof chosen;
    ::getsockname(evhttp_bound_socket_get_fd(bound), reinterpret_cast<sockaddr*>(&chosen), &size);
    endpoint_.port = ntohs(chosen.sin6_port);
  }

  std::string place() const override { return fmt::format("http://{}/metrics", endpoint_.text()); }

  void run(const std::stop_token& token) override {
    Pipe stop = make_pipe();
    event_base_once(
        base_.get(), stop.reader.get(), EV_READ,
        [](int, short, void* base) { event_base_loopbreak(static_cast<event_base*>(base)); },
        base_.get(), nullptr);
    const std::stop_callback wake(token, [&] { stop.writer = {}; });
    event_base_dispatch(base_.get());
  }

 private:
  // The oldest connection makes room for a new one, so clients that linger cannot lock a scrape
  // out.
  bufferevent* admit() {
    std::erase_if(connections_, [](const auto& each) { return !is_open(each.get()); });
    if (connections_.size() == kMostConnections) {
      hang_up(connections_.front().get(), 0);
      connections_.pop_front();
    }
    bufferevent* connection = allocated(bufferevent_socket_new(base_.get(), -1, 0));
    bufferevent_incref(connection);
    connections_.emplace_back(connection);
    // libevent goes on reading while it writes an answer, with no limit.
    evbuffer_add_cb(
        bufferevent_get_input(connection),
        [](evbuffer* input, const evbuffer_cb_info*, void* owner) {
          if (evbuffer_get_length(input) > 2 * kLargestRequest)
            hang_up(static_cast<bufferevent*>(owner), BEV_TRIG_DEFER_CALLBACKS);
        },
        connection);
    return connection;
  }

  void answer(evhttp_request* request) const {
    using Text = std::shared_ptr<const std::string>;
    const char* path = evhttp_uri_get_path(evhttp_request_get_evhttp_uri(request));
    if (path == nullptr || std::string_view(path) != "/metrics")
      return evhttp_send_error(request, HTTP_NOTFOUND, "Not Found: the metrics are at /metrics");
    evkeyvalq* headers = evhttp_request_get_output_headers(request);
    evhttp_add_header(headers, "Content-Type", "text/plain; version=0.0.4; charset=utf-8");
    evhttp_add_header(headers, "Connection", "close");
    auto* text = new Text(exposition_.get());
    evbuffer_add_reference(
        evhttp_request_get_output_buffer(request), (*text)->data(), (*text)->size(),
        [](const void*, std::size_t, void* held) { delete static_cast<Text*>(held); }, text);
    evhttp_send_reply(request, HTTP_OK, "OK", nullptr);
  }

  Endpoint endpoint_;
  const Exposition& exposition_;
  Owned<event_base, event_base_free> base_{allocated(event_base_new())};
  Owned<evhttp, evhttp_free> http_{allocated(evhttp_new(base_.get()))};
  std::deque<Owned<bufferevent, bufferevent_decref>> connections_;  // the oldest first
};

}  // namespace

std::unique_ptr<Outlet> make_http_server(const std::string& address, const Exposition& exposition) {
  return std::make_unique<HttpServer>(address, exposition);
}

}  // namespace iopro::metrics
