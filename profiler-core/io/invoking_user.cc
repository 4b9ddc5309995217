#include "profiler-core/io/invoking_user.h"

#include <unistd.h>

#include <charconv>
#include <cstdlib>
#include <string_view>

namespace iopro {
namespace {

std::optional<unsigned> number_in(const char* variable) {
  const char* value = std::getenv(variable);
  const std::string_view text = value == nullptr ? "" : value;
  unsigned number = 0;
  const auto [end, fault] = std::from_chars(text.begin(), text.end(), number);
  if (fault != std::errc{} || end != text.end()) return std::nullopt;
  return number;
}

}  // namespace

std::optional<User> invoking_user() {
  const auto uid = number_in("SUDO_UID");
  const auto gid = number_in("SUDO_GID");
  if (::geteuid() != 0 || !uid || !gid) return std::nullopt;
  return User{*uid, *gid};
}

void give_to_invoking_user(int descriptor) {
  if (const auto user = invoking_user()) {
    [[maybe_unused]] const int ignored = ::fchown(descriptor, user->uid, user->gid);
  }
}

}  // namespace iopro
