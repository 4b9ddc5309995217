# shellcheck shell=bash
# What the commands in kernel-patches/ share. They are installed without the rest of the project.

set -euo pipefail
shopt -s inherit_errexit
export LC_ALL=C

here=$(dirname "$(readlink -f "$0")")
# What went into a tree is kept in this folder of it, so that any later IOPro can undo it.
# shellcheck disable=SC2034 # for the scripts that source this
readonly record=.iopro-applied

die() {
  printf '%s: %s\n' "${0##*/}" "$*" >&2
  exit 1
}

# The comment at the top of a script is its help.
show_help() { sed -n '2,/^[^#]/s/^# \?//p' "$0"; }

need_tree() { [[ -f $1/Makefile && -f $1/Kbuild ]] || die "$1 is not a Linux source tree"; }

# tree_release TREE: such as 6.12.122.
tree_release() {
  awk '$2 == "=" { value[$1] = $3 }
       END { print value["VERSION"] "." value["PATCHLEVEL"] "." value["SUBLEVEL"] + 0 }' "$1/Makefile"
}

supported_versions() { sed -n 's/^\([0-9]*\.[0-9]*\)\..*/\1/p' "$here/releases" | xargs; }

is_supported() { [[ " $(supported_versions) " == *" $1 "* ]]; }

files_under() { find "$1" -type f -printf '%P\n' | sort; }

# write_hook_patches VERSION FOLDER: a quilt series of that version's hooks.
write_hook_patches() {
  local layer name
  mkdir -p "$2"
  for layer in "$here"/hooks/*.hunks; do
    name=$(basename "$layer" .hunks).patch
    awk -v version="$1" -f "$here/lib/hunks.awk" -f "$here/lib/expand.awk" "$layer" >"$2/$name"
    if grep -q '^@@' "$2/$name"; then echo "$name"; else rm "$2/$name"; fi
  done >"$2/series"
}
