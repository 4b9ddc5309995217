// Hits, misses and readahead.
#include "tests/unit/link/linking.h"

namespace iopro::test {
namespace {

class Cache : public Linking {
 protected:
  void begin_read(std::uint32_t tid, std::uint64_t offset, std::uint32_t size) {
    enter(tid, SYS_pread64, IOPRO_OP_READ, offset, size);
    log.add(IOPRO_EV_CACHE_SAME, IOPRO_CACHE_READ);
  }
  void end_read(std::uint32_t tid, int size) {
    as(tid).add(IOPRO_EV_LEAVE_READ, 2, iopro_result{size});
    leave(tid, size);
  }
  // Submits bio 1, which reads the file's first `size` bytes into the cache.
  void fill(std::uint32_t size) {
    log.add(IOPRO_EV_CACHE, IOPRO_CACHE_FILL, iopro_enter{kFile, 0, size});
    log.add(IOPRO_EV_FILE_PART, IOPRO_PART_READ, iopro_file_part{1, 7, 0, size});
    submit(1, size, kReqRead);
    log.add(IOPRO_EV_LEAVE, 1);
  }
  using Row = std::tuple<std::string_view, Bytes, Bytes>;  // type, offset, size
  std::vector<Row> rows_of(std::int64_t id) const {
    std::vector<Row> all;
    for (const CacheOp& op : rows.cache_ops) {
      if (op.call == CallId{id}) all.emplace_back(name(op.type), op.offset, op.size);
    }
    return all;
  }
};

TEST_F(Cache, APageThatAnotherCallIsReadingIsPendingAndItsWaitHasThatRequest) {
  begin_read(kAlice, 0, 4096);
  fill(8192);
  end_read(kAlice, 4096);
  begin_read(kBob, 4096, 4096);
  begin_wait(kBob, IOPRO_WAIT_FOLIO_LOCK, {7, 4096, 4096});
  complete(1);
  pop(kBob);
  end_read(kBob, 4096);
  link();
  EXPECT_THAT(rows_of(2), ElementsAre(Row{"pending", 4096, 4096}));
  EXPECT_EQ(rows.waits.at(0).request, rows.requests.at(0).id);
}

TEST_F(Cache, ReadaheadThatIsTruncatedIsNotUsedByALaterRead) {
  begin_read(kAlice, 0, 4096);
  fill(16384);
  complete(1);
  end_read(kAlice, 4096);
  as(kBob).add(IOPRO_EV_DROP, 0, iopro_range{7, 8192, IOPRO_NO_SIZE});
  begin_read(kAlice, 4096, 12288);
  end_read(kAlice, 12288);
  link();
  const auto readahead = std::ranges::find(rows.cache_ops, CacheType::readahead, &CacheOp::type);
  ASSERT_NE(readahead, rows.cache_ops.end());
  EXPECT_EQ(readahead->size, 12288);
  EXPECT_EQ(readahead->used, 4096);
}

TEST_F(Cache, AShortReadHitsOnlyWhatItGot) {
  begin_read(kAlice, 100, 8192);
  end_read(kAlice, 50);
  link();
  EXPECT_THAT(rows_of(1), ElementsAre(Row{"hit", 100, 50}));
}

TEST_F(Cache, AFaultHitsOnePageHoweverManyAreMappedAroundIt) {
  begin_call(kAlice, IOPRO_CALL_FAULT);
  log.add(IOPRO_EV_FS, IOPRO_OP_FAULT, iopro_enter{kFile, 8192, 4096});
  log.add(IOPRO_EV_CACHE, IOPRO_CACHE_MAP, iopro_enter{kFile, 0, 65536});
  leave(kAlice);
  link();
  EXPECT_THAT(rows_of(1), ElementsAre(Row{"hit", 8192, 4096}));
  EXPECT_TRUE(rows.cache_ops.at(0).by_fault);
}

TEST_F(Cache, AFaultThatMissesIsChargedItsPageAsMapped) {
  begin_call(kAlice, IOPRO_CALL_FAULT);
  log.add(IOPRO_EV_FS, IOPRO_OP_FAULT, iopro_enter{kFile, 4096, 4096});
  log.add(IOPRO_EV_CACHE_SAME, IOPRO_CACHE_MAP);
  fill(12288);
  complete(1);
  leave(kAlice);
  link();
  EXPECT_THAT(charges(), ElementsAre(Charged{1, "readahead", 4096}, Charged{1, "mmap", 4096},
                                     Charged{1, "readahead", 4096}));
  EXPECT_THAT(rows_of(1), UnorderedElementsAre(Row{"miss", 4096, 4096}, Row{"readahead", 0, 4096},
                                               Row{"readahead", 8192, 4096}));
}

TEST_F(Cache, AWritebackRowLastsUntilItsBioEnds) {
  write(kAlice, 0, 4096);
  write_back(0, 4096);
  link();
  EXPECT_THAT(rows_of(0), ElementsAre(Row{"writeback", 0, 4096}));
  EXPECT_EQ(rows.cache_ops.back().end, rows.bios.at(0).end);
}

TEST_F(Cache, AReadIsCutIntoMissesReadaheadAndHits) {
  const auto read = [&](std::uint64_t offset, bool cold) {
    enter(kAlice, SYS_pread64, IOPRO_OP_READ, offset, 4096);
    log.add(IOPRO_EV_CACHE_SAME, IOPRO_CACHE_READ);
    if (cold) {
      log.add(IOPRO_EV_CACHE, IOPRO_CACHE_FILL, iopro_enter{kFile, 0, 16384});
      log.add(IOPRO_EV_FILE_PART, IOPRO_PART_READ, iopro_file_part{1, 7, 0, 16384});
      submit(1, 16384, kReqRead | kReqReadahead);
      log.add(IOPRO_EV_LEAVE, 1);
      complete(1);
    }
    log.add(IOPRO_EV_LEAVE_READ, 2, iopro_result{4096});
    leave(kAlice, 4096);
  };
  read(0, true);
  read(4096, false);
  link();
  std::map<CacheType, Bytes> sizes;
  for (const CacheOp& op : rows.cache_ops) sizes[op.type] += op.size;
  EXPECT_THAT(sizes, ElementsAre(Pair(CacheType::hit, 4096), Pair(CacheType::miss, 4096),
                                 Pair(CacheType::readahead, 12288)));
  EXPECT_EQ(rows.cache_ops.back().used, 4096);
  ASSERT_EQ(rows.causes.size(), 2);
  EXPECT_EQ(rows.causes[0].charge.via, Via::read);
  EXPECT_EQ(rows.causes[1].charge.via, Via::readahead);
}

}  // namespace
}  // namespace iopro::test
