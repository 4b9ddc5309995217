# shellcheck shell=bash
# Unpacks packages of any Debian suite into a folder, without root and without
# touching the system's apt configuration.

# The first mirror that this system uses for Debian's main archive.
debian_mirror() {
  # shellcheck disable=SC2016 # apt expands it
  apt-get indextargets --no-release-info --format '$(REPO_URI) $(RELEASE) $(COMPONENT)' |
    awk '$2 ~ /^(bookworm|stable|oldstable)$/ && $3 == "main" && $1 !~ /^cdrom:/ && !found++ {
           print $1 }'
}

# unpack_debian [--with-dependencies] SUITE[/ARCH] PACKAGE.. FOLDER
# No package's script is run. Each one's version is noted in FOLDER/PACKAGE.version.
unpack_debian() (
  local fetch=(download)
  [[ $1 != --with-dependencies ]] || { fetch=(install --download-only --no-install-recommends) && shift; }
  local suite=${1%/*} arch=amd64 packages=("${@:2:$#-2}") folder=${!#} mirror archive
  [[ $1 != */* ]] || arch=${1#*/}
  say "fetching ${packages[*]} from $1"
  mirror=$(debian_mirror)
  [[ -n $mirror ]] || die "apt's sources name no mirror of Debian 12"
  mkdir -p "$folder"/apt/{lists/,}partial
  cd "$folder/apt" || exit
  echo "deb [arch=$arch] $mirror $suite main" >sources.list
  touch status
  local apt=(apt-get -qq -o "Dir::Etc::sourcelist=$PWD/sources.list" -o Dir::Etc::sourceparts=-
    -o "Dir::State::lists=$PWD/lists" -o "Dir::Cache=$PWD" -o "Dir::Cache::archives=$PWD"
    -o "Dir::State::status=$PWD/status" -o "Dir::State::extended_states=$PWD/marks"
    -o "APT::Architecture=$arch" -o "APT::Architectures=$arch"
    -o "APT::Sandbox::User=$(id -un)" -o Acquire::Retries=3)
  "${apt[@]}" update >&2
  "${apt[@]}" "${fetch[@]}" "${packages[@]}" >&2
  for archive in *.deb; do
    dpkg-deb --extract "$archive" "$folder"
    dpkg-deb --field "$archive" Version >"$folder/${archive%%_*}.version"
  done
  cd .. && rm -rf apt
)

# unpacked_group GROUPS COMMAND..: prints the path that `COMMAND.. PACKAGE.. PATH` has made of
# some groups of scripts/packages.
unpacked_group() {
  local packages folder
  # shellcheck disable=SC2086 # a list of names
  packages=$("$ROOT/scripts/packages" --list $1)
  folder=$CACHE/${1%% *}-$(content_key <<<"${*:2} $packages")
  # shellcheck disable=SC2086 # a list of names
  make_once "$folder" "${@:2}" $packages
  echo "$folder"
}

# make_small_debian ARCH PACKAGE.. FOLDER: does the little of the packages' scripts that a guest
# needs.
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
