# Turns the figures that benchmarks/stock-overhead gathered into tables, and checks the targets.

function shown(tracer, workload) { return tracer in measured ? int(added(tracer, workload) + 0.5) : "" }
function both_peers(workload) { return added("biosnoop", workload) + added("ext4slower", workload) }

function print_costs(    i, w, row) {
  printf "Instructions per operation on Debian's Linux %s. The last four columns are added.\n\n", version
  row = "| %-15s | %9s | %6s | %8s | %8s | %10s |\n"
  printf row, "Operation", "Untraced", "IOPro", "blktrace", "biosnoop", "ext4slower"
  print "|---|--:|--:|--:|--:|--:|"
  for (i = 1; i <= count; i++) {
    w = workloads[i]
    printf row, w, sprintf("%.0f", cost["untraced", w]), shown("bpf", w), shown("blktrace", w),
           shown("biosnoop", w), shown("ext4slower", w)
  }
}

function print_targets() {
  print_target_heading()
  if ("blktrace" in measured) {
    target("direct-read: 1.25 times blktrace", added("bpf", "direct-read"), 1.25 * added("blktrace", "direct-read"))
    target("direct-read: 1/3 of biosnoop and ext4slower", added("bpf", "direct-read"), both_peers("direct-read") / 3)
    target("cached-read: 1/3 of ext4slower", added("bpf", "cached-read"), added("ext4slower", "cached-read") / 3)
    target("write+fsync: 1/2 of biosnoop and ext4slower", added("bpf", "write+fsync"), both_peers("write+fsync") / 2)
  }
  # Timer interrupts make runs differ by a fraction of an instruction.
  target("getpid: nothing", int(added("bpf", "getpid")), 0)
  target("write+fsync-1M: percent added", 100 * added("bpf", "write+fsync-1M") / cost["untraced", "write+fsync-1M"], 5)
  target("start to first event: millions of instructions", cost["bpf", "start"] / 1e6, 1500)
}

END {
  print_costs()
  print_targets()
  print ""
  exit missed
}
