// The noisy neighbour of docs/slow-commits.md. It keeps a small index, and now and then writes a
// large snapshot without syncing it.
//
//   archiver FOLDER SECONDS

#include <chrono>
#include <filesystem>
#include <fstream>
#include <string>
#include <thread>

namespace {

[[gnu::noinline]] void update_index(const std::filesystem::path& folder, int generation) {
  std::ofstream(folder / "index", std::ios::app) << "snapshot " << generation << '\n';
}

[[gnu::noinline]] void write_snapshot(const std::filesystem::path& folder, int generation) {
  const std::string block(1 << 20, 'x');
  std::ofstream snapshot(folder / ("snapshot-" + std::to_string(generation)));
  for (int mib = 0; mib < 24; ++mib) snapshot << block;
}

}  // namespace

int main(int argc, char** argv) {
  using namespace std::chrono_literals;
  if (argc != 3) return 2;
  const auto end = std::chrono::steady_clock::now() + std::chrono::seconds(std::stoi(argv[2]));
  for (int generation = 1; std::chrono::steady_clock::now() < end; ++generation) {
    std::this_thread::sleep_for(6s);
    write_snapshot(argv[1], generation);
    update_index(argv[1], generation);
  }
}
