#include "exporters/traces/perfetto/packets.h"

#include <protozero/pbf_writer.hpp>

#include "profiler-core/io/text.h"

namespace iopro::perfetto {
namespace {

using Message = protozero::pbf_writer;

// Field numbers, by message.
namespace trace {
constexpr int kPacket = 1;
}
namespace trace_packet {
constexpr int kTimestamp = 8, kSequenceId = 10, kTrackEvent = 11, kTrackDescriptor = 60;
}
namespace track_descriptor {
constexpr int kUuid = 1, kName = 2, kProcess = 3, kThread = 4, kParentUuid = 5, kCounter = 8,
              kChildOrdering = 11, kSiblingOrderRank = 12;
constexpr int kExplicitOrder = 3;
}  // namespace track_descriptor
namespace task_descriptor {
constexpr int kPid = 1, kTid = 2, kThreadName = 5, kProcessName = 6;
}
namespace track_event {
constexpr int kDebugAnnotations = 4, kType = 9, kTrackUuid = 11, kCategories = 22, kName = 23,
              kCounterValue = 30, kFlowIds = 47;
constexpr int kSliceBegin = 1, kSliceEnd = 2, kInstant = 3, kCounter = 4;
}  // namespace track_event
namespace debug_annotation {
constexpr int kIntValue = 4, kStringValue = 6, kName = 10;
}

}  // namespace

template <typename Fill>
void Packets::packet(Fill fill) {
  packet_.clear();
  {
    Message file(packet_);
    Message message(file, trace::kPacket);
    message.add_uint32(trace_packet::kSequenceId, 1);
    fill(message);
  }
  out_ << packet_;
}

template <typename Fill>
TrackId Packets::descriptor(Fill fill) {
  packet([&](Message& outer) {
    Message message(outer, trace_packet::kTrackDescriptor);
    message.add_uint64(track_descriptor::kUuid, raw(next(last_track_)));
    fill(message);
  });
  return last_track_;
}

template <typename Fill>
void Packets::event(TrackId track, Nanos time, int type, Fill fill) {
  packet([&](Message& outer) {
    outer.add_uint64(trace_packet::kTimestamp, time);
    Message message(outer, trace_packet::kTrackEvent);
    message.add_enum(track_event::kType, type);
    message.add_uint64(track_event::kTrackUuid, raw(track));
    fill(message);
  });
}

TrackId Packets::add_process(std::uint32_t pid, std::string_view name) {
  return descriptor([&](Message& track) {
    Message process(track, track_descriptor::kProcess);
    process.add_uint32(task_descriptor::kPid, pid);
    process.add_string(task_descriptor::kProcessName, to_text(name));
  });
}

TrackId Packets::add_thread(std::uint32_t pid, std::uint32_t tid, std::string_view name) {
  return descriptor([&](Message& track) {
    Message thread(track, track_descriptor::kThread);
    thread.add_uint32(task_descriptor::kPid, pid);
    thread.add_uint32(task_descriptor::kTid, tid);
    thread.add_string(task_descriptor::kThreadName, to_text(name));
  });
}

TrackId Packets::add_track(TrackId parent, std::string_view name, int rank, bool is_counter) {
  return descriptor([&](Message& track) {
    track.add_string(track_descriptor::kName, to_text(name));
    track.add_int32(track_descriptor::kSiblingOrderRank, rank);
    if (parent == TrackId::none) {
      track.add_enum(track_descriptor::kChildOrdering, track_descriptor::kExplicitOrder);
    } else {
      track.add_uint64(track_descriptor::kParentUuid, raw(parent));
    }
    if (is_counter) track.add_message(track_descriptor::kCounter, "", 0);
  });
}

void Packets::add(const Slice& slice) {
  const int type = slice.end == kNone ? track_event::kInstant : track_event::kSliceBegin;
  event(slice.track, slice.start, type, [&](Message& message) {
    message.add_string(track_event::kCategories, slice.category.data(), slice.category.size());
    message.add_string(track_event::kName, to_text(slice.name));
    for (const std::uint64_t flow : slice.flows) message.add_fixed64(track_event::kFlowIds, flow);
    for (const Argument& argument : slice.arguments) {
      if (argument.text.empty() && argument.number == kNone) continue;
      Message annotation(message, track_event::kDebugAnnotations);
      annotation.add_string(debug_annotation::kName, argument.name.data(), argument.name.size());
      if (argument.text.empty()) {
        annotation.add_int64(debug_annotation::kIntValue, argument.number);
      } else {
        annotation.add_string(debug_annotation::kStringValue, to_text(argument.text));
      }
    }
  });
  // Perfetto sorts packets by time, and keeps the order of those at one time.
  if (slice.end != kNone) event(slice.track, slice.end, track_event::kSliceEnd, [](Message&) {});
}

void Packets::count(TrackId track, Nanos time, std::int64_t value) {
  event(track, time, track_event::kCounter,
        [&](Message& message) { message.add_int64(track_event::kCounterValue, value); });
}

}  // namespace iopro::perfetto
