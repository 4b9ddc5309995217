// File data in persistent memory, which passes no cache and no bio.
#include "tests/unit/link/linking.h"

namespace iopro::test {
namespace {

class Dax : public Linking {
 protected:
  static constexpr Bytes kAddress = 0x1'4000'0000;

  void access(iopro_op op, Nanos time) {
    log.add(IOPRO_EV_FS, op, iopro_enter{kFile, 4096, 512});
    log.add(IOPRO_EV_ADDRESS, IOPRO_ADDRESS_DAX, iopro_offset{kAddress});
    log.after(time).add(IOPRO_EV_LEAVE, 1);
  }
};

TEST_F(Dax, CopiesZeroingAndFlushesAreTheDevicesTimeAndHaveNoCauses) {
  begin_write(kAlice);
  for (const iopro_op op :
       {IOPRO_OP_DAX_READ, IOPRO_OP_DAX_WRITE, IOPRO_OP_DAX_ZERO, IOPRO_OP_DAX_FLUSH})
    access(op, 300);
  leave(kAlice, 512);
  link();
  EXPECT_EQ(time_in(1, Layer::device), 4 * 300);
  EXPECT_THAT(rows.causes, IsEmpty());
  ASSERT_EQ(rows.fs_ops.size(), 4);
  for (const Op& op : rows.fs_ops) EXPECT_EQ(op.address, kAddress);
}

TEST_F(Dax, MappingAPageIsTheFileSystemsTime) {
  begin_call(kAlice, IOPRO_CALL_FAULT);
  access(IOPRO_OP_DAX_MAP, 300);
  leave(kAlice);
  link();
  EXPECT_EQ(time_in(1, Layer::fs), 300);
  EXPECT_EQ(time_in(1, Layer::device), 0);
  EXPECT_EQ(rows.fs_ops.at(0).address, kAddress);
}

}  // namespace
}  // namespace iopro::test
