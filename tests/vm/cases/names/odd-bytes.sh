# Long, deep and strange names arrive whole
odd_paths() {
  local deep=$MNT long
  printf -v long '%0255d' 0
  deep+=$(printf '/level%d' {1..40})
  # shellcheck disable=SC2016 # the dollar is part of the name
  PATHS=("$MNT/a b 'c' \"d\"" "$MNT/"'$end ?red?' "$MNT/"$'new\nline' "$MNT/größe" "$MNT/$long"
    "$deep/file")
}

in_guest() {
  local path
  odd_paths
  fresh_ext4
  mkdir -p "${PATHS[-1]%/*}"
  start_recording
  for path in "${PATHS[@]}"; do put 'odd one;' "$path" count=1; done
  stop_recording
}

on_host() {
  local path
  odd_paths
  for path in "${PATHS[@]}"; do
    expect "${path@Q}" "odd one;|4096" \
      "SELECT comm, sum(bytes) FROM stored WHERE class = 'data' AND path = '${path//\'/\'\'}'"
  done
}
