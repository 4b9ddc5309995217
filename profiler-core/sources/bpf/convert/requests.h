// Follows requests, and the commands that drivers make of them.
#pragma once

#include "profiler-core/sources/bpf/convert/bios.h"

namespace iopro::bpf {

class Requests {
 public:
  Requests(Encoder& log, Objects& objects, Threads& threads, Bios& bios, LoopRequests& loop,
           const ConverterOptions& options)
      : log_(log),
        objects_(objects),
        threads_(threads),
        bios_(bios),
        loop_(loop),
        options_(options) {}

  void begin(Thread& thread, Address bio);
  // A RAW_INSERT or a RAW_ISSUE.
  void pass(Thread& thread, const raw_request& record);
  void requeue(Address address);
  void place(const raw_pair& record);
  void complete(const raw_pair& record);
  // A RAW_SEND, RAW_DONE or RAW_STATUS.
  void command(const raw_pair& record);
  void clear();

 private:
  struct Request {
    std::uint32_t id = 0;
    Address address = 0;  // 0 until it is inserted or issued
    std::vector<BioRef> bios;
    std::uint64_t unseen = 0;  // bytes of bios that the log does not have
    std::uint32_t clone = 0;   // the request that dm-multipath has made of it
    bool at_driver = false;
    bool polled = false;
    std::optional<iopro_driver> driver;  // that has sent a command for it
  };

  Request* find(std::uint32_t id) { return requests_.find(id); }
  Request* at(Address address);
  Request* gather(Thread& thread, const raw_request& record);
  Request* adopt(Thread& thread, const raw_request& record, std::uint64_t size);
  void join(Request& request, Address bio, iopro_join side);
  void join_flush(Thread& thread, Request& flush);
  void issue(Request& request, const raw_request& record);
  void send(Request& request, iopro_driver driver);
  void done(Request& request, bool in_task);
  void forget(Request& request);

  Encoder& log_;
  Objects& objects_;
  Threads& threads_;
  Bios& bios_;
  LoopRequests& loop_;
  const ConverterOptions& options_;
  SlotMap<std::uint32_t, Request> requests_;
  SlotMap<Address, std::uint32_t> by_address_;
};

}  // namespace iopro::bpf
