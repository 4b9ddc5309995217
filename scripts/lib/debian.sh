# shellcheck shell=bash
# Unpacks packages of any Debian suite into a folder, without root and without
# touching the system's apt configuration.

# debian_mirror SUITE: the first mirror that this system uses for the archive that holds SUITE.
# Security updates have an archive of their own.
debian_mirror() {
  local archive=''
  [[ $1 != *-security ]] || archive=-security
  # shellcheck disable=SC2016 # apt expands it
  apt-get indextargets --no-release-info --format '$(REPO_URI) $(RELEASE) $(COMPONENT)' |
    awk -v release="^(bookworm|stable|oldstable)$archive$" \
      '$2 ~ release && $3 == "main" && $1 !~ /^cdrom:/ && !found++ { print $1 }'
}

# open_suite SUITE[/ARCH] FOLDER: fetches the suite's package list into FOLDER/apt, changes to that
# folder, and sets $apt_options to the options that make apt use it.
open_suite() {
  local suite=${1%/*} arch=amd64 mirror
  [[ $1 != */* ]] || arch=${1#*/}
  mirror=$(debian_mirror "$suite")
  [[ -n $mirror ]] || die "apt's sources name no mirror of Debian 12 that would hold $suite"
  mkdir -p "$2"/apt/{lists/,}partial
  cd "$2/apt" || exit
  echo "deb [arch=$arch] $mirror $suite main" >sources.list
  touch status
  apt_options=(-o "Dir::Etc::sourcelist=$PWD/sources.list" -o Dir::Etc::sourceparts=-
    -o "Dir::State::lists=$PWD/lists" -o "Dir::Cache=$PWD" -o "Dir::Cache::archives=$PWD"
    -o "Dir::State::status=$PWD/status" -o "Dir::State::extended_states=$PWD/marks"
    -o "APT::Architecture=$arch" -o "APT::Architectures=$arch"
    -o "APT::Sandbox::User=$(id -un)" -o Acquire::Retries=3)
  apt-get -qq "${apt_options[@]}" update >&2
}

# unpack_debian [--with-dependencies] SUITE[/ARCH] PACKAGE.. FOLDER
# No package's script is run. Each one's version is noted in FOLDER/PACKAGE.version.
unpack_debian() (
  local fetch=(download)
  [[ $1 != --with-dependencies ]] || { fetch=(install --download-only --no-install-recommends) && shift; }
  local packages=("${@:2:$#-2}") folder=${!#} archive
  say "fetching ${packages[*]} from $1"
  open_suite "$1" "$folder"
  apt-get -qq "${apt_options[@]}" "${fetch[@]}" "${packages[@]}" >&2
  for archive in *.deb; do
    dpkg-deb --extract "$archive" "$folder"
    dpkg-deb --field "$archive" Version >"$folder/${archive%%_*}.version"
  done
  cd .. && rm -rf apt
)

# unpacked_group GROUPS COMMAND..: runs `COMMAND.. PACKAGE.. PATH` with the packages of these groups
# of scripts/packages, unless the cache has the result already, and prints PATH.
unpacked_group() {
  local packages folder
  # shellcheck disable=SC2086 # a list of names
  packages=$("$ROOT/scripts/packages" --list $1)
  folder=$CACHE/${1%% *}-$(content_key <<<"${*:2} $packages")
  # shellcheck disable=SC2086 # a list of names
  make_once "$folder" "${@:2}" $packages
  echo "$folder"
}

# make_small_debian ARCH PACKAGE.. FOLDER: unpacks a root file system, and makes the few files that
# a guest needs and that the packages' install scripts would have made.
make_small_debian() {
  local system=${!#}
  unpack_debian --with-dependencies "bookworm/$1" "${@:2}"
  rm "$system"/*.version
  cp "$system/usr/share/base-passwd/passwd.master" "$system/etc/passwd"
  cp "$system/usr/share/base-passwd/group.master" "$system/etc/group"
  ln -s mawk "$system/usr/bin/awk"
  ln -s /proc/self/mounts "$system/etc/mtab"
}

# make_root_image PACKAGE.. FILE: the same for x86-64, as an ext4 file system.
make_root_image() {
  local image=${!#}
  rm -rf "$image.files"
  make_small_debian amd64 "${@:1:$#-1}" "$image.files"
  truncate -s 2G "$image"
  /sbin/mkfs.ext4 -qF -b 4096 -E lazy_itable_init=0,lazy_journal_init=0 -d "$image.files" "$image" >&2
  rm -rf "$image.files"
}
