// Drives Debian's Chromium as a user would, through its DevTools protocol on a pair of descriptors.
#pragma once

#include <fcntl.h>
#include <fmt/core.h>
#include <spawn.h>
#include <sys/prctl.h>
#include <sys/socket.h>
#include <sys/wait.h>
#include <unistd.h>

#include <array>
#include <csignal>
#include <nlohmann/json.hpp>
#include <string>
#include <vector>

#include "profiler-core/error.h"
#include "profiler-core/io/descriptor.h"
#include "tests/support/shell.h"

namespace iopro::test {

class Browser {
 public:
  using Json = nlohmann::json;

  Browser() {
    start();
    const Json target = send("Target.createTarget", {{"url", "about:blank"}})["targetId"];
    session_ =
        send("Target.attachToTarget", {{"targetId", target}, {"flatten", true}})["sessionId"];
    for (const char* domain : {"Page", "Runtime", "Log", "Network"}) {
      send(fmt::format("{}.enable", domain));
    }
    send("Page.setLifecycleEventsEnabled", {{"enabled", true}});
  }
  Browser(const Browser&) = delete;
  Browser& operator=(const Browser&) = delete;
  // Waits for its helpers too, which would otherwise write to the profile while that is removed.
  ~Browser() {
    kill(-process_, SIGKILL);
    while (waitpid(-process_, nullptr, 0) > 0) continue;
  }

  // Loads the page afresh, even if only the part after '#' is new.
  void open(const std::string& address, int width = 1280) {
    send("Emulation.setDeviceMetricsOverride",
         {{"width", width}, {"height", 800}, {"deviceScaleFactor", 1}, {"mobile", false}});
    for (const std::string& each : {std::string("about:blank"), address}) {
      address_ = each;
      const Json loader = send("Page.navigate", {{"url", each}})["loaderId"];
      while (loaded_ != loader) receive();
    }
  }

  Json evaluate(const std::string& script) {
    Json reply = send("Runtime.evaluate",
                      {{"expression", script}, {"returnByValue", true}, {"awaitPromise", true}});
    if (reply.contains("exceptionDetails")) throw Error("{}: {}", script, reply.dump());
    return reply["result"]["value"];
  }

  // `property` is JavaScript, such as "dataset.value".
  std::vector<std::string> all(const std::string& selector, const char* property = "textContent") {
    return evaluate(fmt::format("[...document.querySelectorAll({})].map(e => String(e.{}))",
                                Json(selector).dump(), property));
  }
  std::string text(const std::string& selector, const char* property = "textContent") {
    const std::vector<std::string> found = all(selector, property);
    if (found.empty()) throw Error("the page has no {}", selector);
    return found.front();
  }

  void click(const std::string& selector) { drag(selector, 0.5, 0.5); }
  // `from` and `to` are fractions of the element's width.
  void drag(const std::string& selector, double from, double to) {
    const Json box = evaluate(fmt::format(
        "{{ const e = document.querySelector({}); e.scrollIntoView({{block: 'center'}});"
        "e.getBoundingClientRect().toJSON() }}",
        Json(selector).dump()));
    const auto mouse = [&](const char* type, double at) {
      send("Input.dispatchMouseEvent",
           {{"type", type},
            {"x", box["x"].get<double>() + at * box["width"].get<double>()},
            {"y", box["y"].get<double>() + box["height"].get<double>() / 2},
            {"button", "left"},
            {"clickCount", 1}});
    };
    mouse("mousePressed", from);
    if (to != from) mouse("mouseMoved", to);
    mouse("mouseReleased", to);
    // D3 swallows clicks until a timer that it sets at the end of a drag has run.
    evaluate("new Promise(done => setTimeout(done, 1))");
  }

  void focus(const std::string& selector) {
    evaluate(fmt::format("document.querySelector({}).focus()", Json(selector).dump()));
  }
  void type(const std::string& text) { send("Input.insertText", {{"text", text}}); }
  // Such as "Enter" or "ArrowLeft".
  void press(const std::string& key, bool with_shift = false) {
    for (const char* type : {"keyDown", "keyUp"}) {
      send("Input.dispatchKeyEvent", {{"type", type},
                                      {"key", key},
                                      {"text", key == "Enter" ? "\r" : ""},
                                      {"modifiers", with_shift ? 8 : 0}});
    }
  }

  // What the console showed, and every request but those for the pages, since the last call.
  std::vector<std::string> take_complaints() {
    evaluate("0");
    return std::exchange(complaints_, {});
  }

  Json send(const std::string& method, const Json& parameters = Json::object()) {
    Json message{{"id", ++last_id_}, {"method", method}, {"params", parameters}};
    if (!session_.empty()) message["sessionId"] = session_;
    write_all(socket_.get(), message.dump() + '\0', "chromium");
    for (;;) {
      Json reply = receive();
      if (reply.value("id", 0) != last_id_) continue;
      if (reply.contains("error")) throw Error("{}: {}", method, reply["error"].dump());
      return reply["result"];
    }
  }

 private:
  void start() {
    prctl(PR_SET_CHILD_SUBREAPER, 1);
    std::array<int, 2> ends{};
    if (socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, ends.data()) != 0) {
      throw system_error("socketpair");
    }
    socket_ = Descriptor(ends[0]);
    const Descriptor its_end(ends[1]);
    std::vector<std::string> words{"chromium",
                                   "--headless",
                                   "--remote-debugging-pipe",
                                   "--disable-gpu",
                                   "--disable-quic",
                                   "--disable-dev-shm-usage",
                                   "--no-first-run",
                                   "--disable-background-networking",
                                   "--disable-component-update",
                                   "--disable-sync",
                                   "--user-data-dir=" + profile_.path("profile").native()};
    if (geteuid() == 0) words.emplace_back("--no-sandbox");
    std::vector<char*> pointers(words.size() + 1);
    for (std::size_t i = 0; i < words.size(); ++i) pointers[i] = words[i].data();

    posix_spawn_file_actions_t actions;
    posix_spawn_file_actions_init(&actions);
    posix_spawn_file_actions_addopen(&actions, STDERR_FILENO, "/dev/null", O_WRONLY, 0);
    for (const int number : {3, 4}) {
      posix_spawn_file_actions_adddup2(&actions, its_end.get(), number);
    }
    posix_spawnattr_t own_group;
    posix_spawnattr_init(&own_group);
    posix_spawnattr_setflags(&own_group, POSIX_SPAWN_SETPGROUP);
    errno = posix_spawnp(&process_, "chromium", &actions, &own_group, pointers.data(), environ);
    posix_spawn_file_actions_destroy(&actions);
    if (errno != 0) throw system_error("chromium");
  }

  Json receive() {
    while (received_.find('\0') == std::string::npos) {
      std::array<char, 65536> buffer{};
      const std::size_t size =
          read_some(socket_.get(), std::as_writable_bytes(std::span(buffer)), "chromium");
      if (size == 0) throw Error("chromium has ended");
      received_.append(buffer.data(), size);
    }
    const std::size_t end = received_.find('\0');
    Json message = Json::parse(received_.substr(0, end));
    received_.erase(0, end + 1);
    const std::string event = message.value("method", "");
    if (event == "Page.lifecycleEvent" && message["params"]["name"] == "load") {
      loaded_ = message["params"]["loaderId"];
    }
    if (event == "Runtime.exceptionThrown" || event == "Runtime.consoleAPICalled" ||
        event == "Log.entryAdded" ||
        (event == "Network.requestWillBeSent" &&
         !address_.starts_with(message["params"]["request"]["url"].get<std::string>()))) {
      complaints_.push_back(message.dump());
    }
    return message;
  }

  Shell profile_;
  pid_t process_ = 0;
  Descriptor socket_;
  std::string received_;
  std::string session_;
  std::string address_;
  Json loaded_;
  int last_id_ = 0;
  std::vector<std::string> complaints_;
};

}  // namespace iopro::test
