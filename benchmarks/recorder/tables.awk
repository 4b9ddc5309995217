# Turns the figures that benchmarks/overhead gathered into tables, and checks the targets.

function added_when_off(workload) { return cost["untraced", workload] - cost["unpatched", workload] }
function native(name, threads) { return cost["native", name "/threads:" threads] }

function print_costs(    i, w, row) {
  print "Instructions per operation, counted under emulation. The middle four columns are added.\n"
  row = "| %-15s | %9s | %9s | %6s | %8s | %7s | %6s | %9s |\n"
  printf row, "Operation", "Unpatched", "IOPro off", "IOPro", "blktrace", "ftrace", "Events", "Log bytes"
  print "|---|--:|--:|--:|--:|--:|--:|--:|"
  row = "| %-15s | %9.0f | %9.0f | %6.0f | %8.0f | %7.0f | %6.1f | %9.0f |\n"
  for (i = 1; i <= count; i++) {
    w = workloads[i]
    printf row, w, cost["unpatched", w], added_when_off(w), added("iopro", w), added("blktrace", w),
           added("ftrace", w), events["iopro", w], bytes["iopro", w]
  }
}

function print_targets(    i, list) {
  print_target_heading()
  target("direct-read: 1/2 of blktrace", added("iopro", "direct-read"), added("blktrace", "direct-read") / 2)
  split("direct-read cached-read write+fsync", list)
  for (i = 1; i in list; i++)
    target(list[i] ": 1/8 of ftrace", added("iopro", list[i]), added("ftrace", list[i]) / 8)
  split("direct-read cached-read write+fsync getpid pipe socket io_uring-32 open+close stat new-deep-path", list)
  for (i = 1; i in list; i++)
    target(list[i] ": recording off, per call", added_when_off(list[i]) / (list[i] ~ /\+|new/ ? 2 : 1), 40)
  split("getpid pipe socket", list)
  for (i = 1; i in list; i++) target(list[i] ": not recorded", added("iopro", list[i]), 30)
  target("direct-read: log bytes", bytes["iopro", "direct-read"], 144)
  target("direct-read: bytes in a compressed file", bytes["compressed", "direct-read"], 40)
  for (i = 1; i <= 2; i++)
    target("native ns per event, " i " thread(s): 1.5 counter reads", native("event", i), 1.5 * native("counter_read", i))
}

END {
  print_costs()
  print_targets()
  by_page = (added("iopro", "write+fsync-1M") - added("iopro", "direct-write-1M")) / 256
  printf "\nBeyond a direct write of 1 MiB, a buffered one adds %.0f instructions a page.\n", by_page
  ns = events["iopro", "direct-read"] * native("event", 1)
  printf "\nAt that time per event, writing a direct read's events takes %.0f ns, which is\n", ns
  printf "0.1%% of a core at %.0f reads a second.\n", 1e6 / ns
  exit missed
}
