// Under sudo, what IOPro writes belongs to the user who asked for it.
#pragma once

#include <sys/types.h>

#include <optional>

namespace iopro {

struct User {
  uid_t uid = 0;
  gid_t gid = 0;
};

// The user behind sudo, if this program runs as root on someone's behalf.
std::optional<User> invoking_user();

// Does nothing without sudo, or on a file system that has no owners.
void give_to_invoking_user(int descriptor);

}  // namespace iopro
