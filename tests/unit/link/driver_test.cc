// A request's way through its drivers.
#include "tests/unit/link/linking.h"

namespace iopro::test {
namespace {

class Drivers : public Linking {
 protected:
  // Returns the time of the issue.
  Nanos issue_new(std::uint32_t id) {
    as(kAlice);
    submit(id, 4096, kReqRead);
    step(IOPRO_EV_BIO_REQUEST, id);
    step(IOPRO_EV_ISSUE, id);
    return log.now();
  }
  void done(std::uint32_t id, unsigned driver, unsigned by = IOPRO_BY_INTERRUPT) {
    step(IOPRO_EV_DONE, id, IOPRO_DONE(driver, by));
  }
  const Command& command(std::size_t index) const { return rows.commands.at(index).second; }
};

TEST_F(Drivers, ARequeueAfterAFailedCommandMakesASecondAttempt) {
  const Nanos issued = issue_new(1);
  step(IOPRO_EV_SEND, 1, IOPRO_DRIVER_NVME);
  log.add(IOPRO_EV_STATUS, IOPRO_DRIVER_NVME, iopro_pair{1, 0x82});
  done(1, IOPRO_DRIVER_NVME);
  step(IOPRO_EV_REQUEUE, 1);
  run_request(1);
  link();
  ASSERT_EQ(rows.requests.size(), 1);
  EXPECT_EQ(rows.requests[0].issue, issued);
  EXPECT_EQ(rows.requests[0].queue_depth, 1);
  ASSERT_EQ(rows.commands.size(), 2);
  EXPECT_EQ(command(0).status, 0x82);
  EXPECT_EQ(command(0).end, issued + 30);
  EXPECT_EQ(command(1).start, issued + 40);
  EXPECT_EQ(command(1).attempt, 2);
  EXPECT_EQ(command(1).status, 0);
}

TEST_F(Drivers, AnIssueThatTheDriverTurnsAwayDoesNotCount) {
  const Nanos first_try = issue_new(1);
  step(IOPRO_EV_REQUEUE, 1);
  run_request(1);
  link();
  EXPECT_EQ(rows.requests.at(0).issue, first_try + 20);
  ASSERT_EQ(rows.commands.size(), 1);
  EXPECT_EQ(command(0).attempt, 1);
}

TEST_F(Drivers, StagedCommandsReachTheDeviceWhenTheirOwnQueueIsPublished) {
  std::vector<Nanos> issued;
  for (const std::uint32_t id : {1, 2, 3}) {
    issued.push_back(issue_new(id));
    log.add(IOPRO_EV_STAGE, IOPRO_DRIVER_NVME, iopro_pair{id, id == 2 ? 51U : 50U});
  }
  const Nanos staged = log.now();
  step(IOPRO_EV_PUBLISH, 50, 0, 1000);
  step(IOPRO_EV_PUBLISH, 51, 0, 1000);
  step(IOPRO_EV_PUBLISH, 50);
  for (const std::uint32_t id : {1, 2, 3}) {
    done(id, IOPRO_DRIVER_NVME);
    step(IOPRO_EV_REQUEST_END, id);
  }
  link();
  ASSERT_EQ(rows.commands.size(), 3);
  for (const std::size_t i : {0, 1, 2}) EXPECT_EQ(command(i).start, issued[i]);
  EXPECT_EQ(command(0).device_start, staged + 1000);
  EXPECT_EQ(command(2).device_start, staged + 1000);
  EXPECT_EQ(command(1).device_start, staged + 2000);
  EXPECT_EQ(command(1).queue_depth, 3);
}

TEST_F(Drivers, ALowerDriversCommandLiesInsideTheUpperOnesAndTellsItsCompletion) {
  const Nanos issued = issue_new(1);
  step(IOPRO_EV_SEND, 1, IOPRO_DRIVER_SCSI);
  step(IOPRO_EV_SEND, 1, IOPRO_DRIVER_UFS);
  done(1, IOPRO_DRIVER_UFS, IOPRO_BY_POLLING);
  done(1, IOPRO_DRIVER_SCSI, IOPRO_BY_LOWER_DRIVER);
  step(IOPRO_EV_REQUEST_END, 1);
  link();
  const auto times = [&](const Command& row) {
    return std::array{row.start - issued, row.device_start - issued, row.device_end - issued,
                      row.end - issued};
  };
  EXPECT_THAT(times(command(0)), ElementsAre(0, 10, 40, 50));
  EXPECT_THAT(times(command(1)), ElementsAre(10, 20, 30, 40));
  EXPECT_EQ(command(0).completion, Completion::polling);
}

TEST_F(Drivers, AnErrorIsItsErrno) {
  constexpr unsigned kIndexOfEnospc = 4;
  issue_new(1);
  step(IOPRO_EV_REQUEST_END, 1, kIndexOfEnospc);
  step(IOPRO_EV_BIO_END, 1, kIndexOfEnospc);
  link();
  EXPECT_EQ(rows.requests.at(0).error, ENOSPC);
  EXPECT_EQ(rows.bios.at(0).error, ENOSPC);
}

}  // namespace
}  // namespace iopro::test
