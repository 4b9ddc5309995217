# Reads the figures of benchmarks/recorder/measure, for the scripts that make tables of them.
# A line holds: source, workload, instructions or nanoseconds, log bytes, events.

{ cost[$1, $2] = $3; bytes[$1, $2] = $4; events[$1, $2] = $5; measured[$1] = 1 }
$1 == "untraced" { workloads[++count] = $2 }

function added(tracer, workload) { return cost[tracer, workload] - cost["untraced", workload] }

function print_target_heading() {
  printf "\n| %-52s | %7s | %7s | %-6s |\n|---|--:|--:|---|\n", "Target", "Figure", "Limit", ""
}

function target(name, figure, limit,    met) {
  met = figure <= limit
  printf "| %-52s | %7.1f | %7.1f | %-6s |\n", name, figure, limit, met ? "met" : "MISSED"
  if (!met) missed = 1
}
