# A real Prometheus scrapes live metrics, answers the manual's queries, and raises its alerts
NEEDS_ARCH=x86_64 ROOT_FROM=host TIMEOUT=300

CGROUPS=/sys/fs/cgroup FROM_MANUAL=$PWD/tests/support/from-manual

before_boot() {
  "$FROM_MANUAL" groups >rules.yml
  "$FROM_MANUAL" queries >queries.txt
  {
    echo 'global: {scrape_interval: 2s, evaluation_interval: 2s}'
    echo 'rule_files: [rules.yml]'
    "$FROM_MANUAL" scrape_configs
  } >prometheus.yml
}

ask() { curl --silent --fail --noproxy '*' "$@"; }
query() { ask http://127.0.0.1:9090/api/v1/query --data-urlencode "query=$1"; }
holds() { [[ $(query "$1") == *'"value"'* ]] || { sleep 0.5 && false; }; }

# in_cgroup CGROUP COMMAND..: what the command starts is in that new cgroup.
in_cgroup() {
  mkdir "$CGROUPS/$1"
  defer rmdir "$CGROUPS/$1"
  write_to "$CGROUPS/$1/cgroup.procs" "$BASHPID"
  "${@:2}"
  write_to $CGROUPS/cgroup.procs "$BASHPID"
}

in_guest() {
  local hog victim written text
  # The disk moves one request of the largest size in each 20 ms.
  null_disk narrow mbps=7 hw_queue_depth=16
  DISK=$(readlink -f /dev/narrow)
  write_to "$(queue_of "$DISK")/max_sectors_kb" 124
  fresh_ext4
  fallocate -l 64M "$MNT/big"
  settle
  defer rm -rf /dev/shm/prometheus
  spawn prometheus prometheus --web.listen-address=127.0.0.1:9090 --config.file=prometheus.yml \
    --storage.tsdb.path=/dev/shm/prometheus 2>prometheus.log
  defer end_process "$PID"
  iopro metrics -d "$DISK" &
  IOPRO_PID=$!
  defer end_process "$IOPRO_PID"
  PATIENCE=240 wait_until holds 'up == 1'
  # Nothing listens beyond the loopback: 9746 is 2612 in hexadecimal.
  [[ $(awk '$2 ~ /:2612$/ && $4 == "0A" { print $2 }' /proc/net/tcp*) == 0100007F:2612 ]]

  written=$(disk_stat "$DISK" 7)
  in_cgroup noisy keep_doing hog write "$MNT/big" 496 0 8
  hog=$PID
  in_cgroup quiet keep_doing victim commit "$MNT/log" 4 30
  victim=$PID
  wait_until holds 'ALERTS{alertname="NoisyNeighbour", cgroup="/quiet", culprit_cgroup="/noisy"}'
  wait_until holds 'ALERTS{alertname="SlowSyncs", cgroup="/quiet"}'
  end_process "$hog"
  end_process "$victim"
  settle
  written=$((512 * ($(disk_stat "$DISK" 7) - written)))
  wait_until holds "sum(iopro_disk_bytes_total{direction=\"write\"}) == $written
                    and sum(iopro_device_bytes_total{direction=\"write\"}) == $written"

  while read -r text; do query "$text" && echo; done <queries.txt >answers.json
  ask http://127.0.0.1:9090/api/v1/rules >rules.json
  ask http://127.0.0.1:9746/metrics >scraped
  kill -TERM "$IOPRO_PID"
  wait "$IOPRO_PID"
}

# expect_true FILE JQ_FILTER: on the array of the file's values.
expect_true() { jq -es "$2" "$1" >/dev/null || mismatch "$1: not true: $2"; }

on_host() {
  promtool check metrics <scraped
  expect_true answers.json 'length == 6 and all(.data.result | length > 0)'
  expect_true answers.json '.[1].data.result | max_by(.value[1] | tonumber).metric.program == "hog"'
  expect_true answers.json '.[2].data.result[] | select(.metric.program == "victim").value[1] | tonumber > 1'
  expect_true rules.json '.[0].data.groups[0].rules | length == 4 and all(.health == "ok")'
}
