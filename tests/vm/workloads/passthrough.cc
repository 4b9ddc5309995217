// Sends a disk one command of its own protocol, which reads the first 4 KiB.
#include <fcntl.h>
#include <linux/nvme_ioctl.h>
#include <scsi/sg.h>
#include <sys/ioctl.h>

#include <array>
#include <cstdint>
#include <string>

#include "tests/vm/workloads/checked.h"

namespace workload {
namespace {

constexpr unsigned char kSectors = kPage / 512;

int read_nvme(int fd, void* buffer) {
  constexpr std::uint8_t kRead = 0x02;
  nvme_passthru_cmd command{};
  command.opcode = kRead;
  command.nsid = checked(ioctl(fd, NVME_IOCTL_ID), "namespace");
  command.addr = reinterpret_cast<std::uintptr_t>(buffer);
  command.data_len = kPage;
  command.cdw12 = kSectors - 1;
  return checked(ioctl(fd, NVME_IOCTL_IO_CMD, &command), "NVMe read");
}

int read_scsi(int fd, void* buffer) {
  constexpr unsigned char kRead10 = 0x28;
  std::array<unsigned char, 10> block{kRead10, 0, 0, 0, 0, 0, 0, 0, kSectors, 0};
  sg_io_hdr_t command{};
  command.interface_id = 'S';
  command.dxfer_direction = SG_DXFER_FROM_DEV;
  command.cmd_len = block.size();
  command.cmdp = block.data();
  command.dxfer_len = kPage;
  command.dxferp = buffer;
  checked(ioctl(fd, SG_IO, &command), "SCSI read");
  return command.status;
}

}  // namespace
}  // namespace workload

int main(int argc, char** argv) {
  workload::need_arguments(argc, 2, "nvme|scsi DISK");
  const int fd = workload::checked(open(argv[2], O_RDONLY), argv[2]);
  char* buffer = workload::map(workload::kPage, MAP_PRIVATE | MAP_ANONYMOUS);
  const auto send = std::string(argv[1]) == "nvme" ? workload::read_nvme : workload::read_scsi;
  return send(fd, buffer) == 0 ? EXIT_SUCCESS : EXIT_FAILURE;
}
