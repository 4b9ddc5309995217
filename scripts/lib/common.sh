# shellcheck shell=bash
# What every script needs: where things are, messages, and one lock per cache entry.

set -euo pipefail
shopt -s inherit_errexit

ROOT=$(cd "$(dirname "$(readlink -f "${BASH_SOURCE[0]}")")/../.." && pwd)
CACHE=$(realpath -m "${IOPRO_CACHE:-${XDG_CACHE_HOME:-$HOME/.cache}/iopro}")
JOBS=${IOPRO_JOBS:-$(nproc)}
# shellcheck disable=SC2034 # for the scripts that source this
readonly ROOT CACHE JOBS

say() { printf '%s: %s\n' "${0##*/}" "$*" >&2; }

die() {
  say "$*"
  exit "${DIE_STATUS:-1}"
}

# The comment at the top of a script is its help.
show_help() { sed -n '2,/^[^#]/s/^# \?//p' "$0"; }

# need_value "$@": the option in front is followed by its value.
need_value() { (($# >= 2)) || die "$1 needs a value"; }

# one_of WHAT VALUE CHOICE..
one_of() {
  local what=$1 value=$2 choice
  shift 2
  for choice; do
    [[ $value == "$choice" ]] && return
  done
  die "unknown $what '$value'; choose from: $*"
}

# lock PATH: holds PATH.lock until this shell or subshell ends.
lock() {
  local fd
  mkdir -p "$(dirname "$1")"
  exec {fd}>"$1.lock"
  flock --nonblock "$fd" && return
  say "waiting for another run that is using $1"
  flock "$fd"
}

# make_once PATH COMMAND..: unless PATH exists, `COMMAND.. TEMPORARY_PATH` creates it.
# PATH appears whole or not at all.
make_once() {
  local path=$1
  shift
  [[ -e $path ]] && return
  (
    lock "$path"
    [[ -e $path ]] && exit
    rm -rf "$path.part"
    "$@" "$path.part"
    mv "$path.part" "$path"
  )
}

# A short name for whatever arrives on standard input.
content_key() { sha256sum | cut -c 1-16; }
