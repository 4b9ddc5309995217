// Two processes, "left" and "right", take turns at making empty files in folders of those names.
#include <fcntl.h>
#include <sys/prctl.h>
#include <sys/socket.h>
#include <sys/wait.h>
#include <unistd.h>

#include <array>
#include <string>

#include "tests/vm/workloads/checked.h"

int main(int argc, char** argv) {
  using workload::checked;
  workload::need_arguments(argc, 2, "FOLDER FILES_EACH");
  checked(chdir(argv[1]), argv[1]);
  std::array<int, 2> ends{};
  checked(socketpair(AF_UNIX, SOCK_STREAM, 0, ends.data()), "socketpair");
  checked(write(ends[1], "", 1), "write");
  const bool is_right = checked(fork(), "fork") == 0;
  const std::string name = is_right ? "right" : "left";
  const int socket = ends.at(is_right ? 1 : 0);
  checked(prctl(PR_SET_NAME, name.c_str()), "prctl");
  for (int file = std::stoi(argv[2]); file > 0; --file) {
    char turn = 0;
    checked(read(socket, &turn, 1), "read");
    checked(close(checked(creat((name + '/' + std::to_string(file)).c_str(), 0600), "creat")),
            "close");
    checked(write(socket, &turn, 1), "write");
  }
  wait(nullptr);
}
