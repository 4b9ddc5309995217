# Watchers and a recording come and go in any order, and each has all that happened in its own time
# shellcheck source=tests/vm/lib/record.sh
. tests/vm/lib/record.sh
VARIANTS=(shell record ring narrow-first stalled unread)
GAPS=yes
NOT_ON_STOCK=$USES_CONTROL_FILES

# watch NAME [OPTION]..: a snoop that writes to NAME.txt. Sets $PID.
watch() {
  iopro snoop "${@:2}" >"$1.txt" 2>"$1.said" &
  PID=$!
  defer end_process "$PID"
  wait_until test -s "$1.txt"
}

end_watch() {
  kill "$1"
  wait "$1"
}

# Between the reads `before` and `after`, which the recording must lack.
record_beside_watchers() {
  direct_reads before 7
  iopro_in_background record -o run.iopro "$@"
  direct_reads during 11
  watch late
  local late=$PID
  direct_reads both 13
  end_watch "$late"
}

in_guest() {
  local early other
  [[ $VARIANT != stalled && $VARIANT != unread ]] || recorder_setting buffer_mb 2
  [[ $VARIANT != ring ]] || slow_disk 900
  before_record
  if [[ $VARIANT == narrow-first ]]; then
    iopro_in_background record -o layers.iopro --layers block
    must_fail 'only some layers' iopro snoop 1
    interrupt_iopro
    iopro_in_background record -o run.iopro -d "$NULL"
  fi
  watch early
  early=$PID
  watch other -d "$NVME2"
  other=$PID
  case $VARIANT in
    shell)
      direct_reads before 7
      write_to "$SWITCH" 1
      direct_reads during 11
      write_to "$SWITCH" 0
      direct_reads between 2
      must_fail busy write_to "$SWITCH" 1
      remember_counters
      cat /dev/iopro >run.iopro
      cmp run.iopro /dev/iopro
      ;;
    record)
      record_beside_watchers -b 8 -d "$NULL"
      interrupt_iopro
      grep 'every device and layer was recorded' said
      ;;
    ring)
      record_beside_watchers --mode ring --trigger 800ms --comm slow
      get slow "$DISK" count=1 iflag=direct
      wait "$IOPRO_PID"
      ;;
    narrow-first)
      grep 'a recording of only nullb0' early.said
      direct_reads during 11
      interrupt_iopro
      ;;
    stalled)
      kill -STOP "$early"
      iopro_in_background record -o run.iopro
      for _ in {1..10}; do direct_reads during 2000 && sleep 0.2; done
      interrupt_iopro
      kill -CONT "$early"
      wait_until grep 'fell behind' early.said
      ;;
    unread)
      write_to "$SWITCH" 1
      direct_reads during 11
      write_to "$SWITCH" 0
      direct_reads flood 20000
      wait_until grep 'fell behind' early.said
      cat /dev/iopro >run.iopro
      wait_until watchers_see_reads
      ;;
  esac
  direct_reads after 5
  direct_reads elsewhere 3 "$NVME2"
  end_watch "$early"
  end_watch "$other"
  watchers_are 0
  after_record
}

watchers_see_reads() {
  direct_reads probe 1
  grep -q ^probe early.txt
}

# expect_seen NAME COMM|READS..
expect_seen() {
  local seen
  seen=$(awk 'NR > 1 && $1 !~ /^(probe|flood)$/ && $3 ~ /R/ { reads[$1]++ }
    END { for (comm in reads) print comm "|" reads[comm] }' "$1.txt" | sort | xargs)
  # shellcheck disable=SC2053 # a glob
  [[ $seen == $2 ]] || mismatch "the watcher $1 saw '$seen', not '$2'"
}

on_host() {
  local recorded='during|11' watched='after|5 during|11 elsewhere|3'
  case $VARIANT in
    shell)
      watched='after|5 before|7 between|2 during|11 elsewhere|3'
      expect_between "events recorded" "$((RECORDED - 50))" "$((RECORDED + 50))" \
        "SELECT $(stat_of events_recorded)"
      ;;
    record) recorded='both|13 during|11' watched='after|5 before|7 both|13 during|11 elsewhere|3' ;;
    ring)
      recorded='both|13 during|11 slow|1'
      watched='after|5 before|7 both|13 during|11 elsewhere|3 slow|1'
      expect_explain_opens_on 'read|slow|*' 0
      ;;
    stalled) recorded='during|20000' watched='after|5 *elsewhere|3' ;;
  esac
  expect "reads" "$recorded" "SELECT comm, count(*) FROM loaded GROUP BY 1 ORDER BY 1"
  expect_none "gaps" "SELECT * FROM gaps"
  expect_no_wrong_link
  expect_seen early "$watched"
  expect_seen other 'elsewhere|3'
  [[ ! -e late.txt ]] || expect_seen late 'both|13'
  [[ $VARIANT == stalled || $VARIANT == unread ]] || ! grep 'fell behind' ./*.said ||
    mismatch "a watcher lost events"
}
