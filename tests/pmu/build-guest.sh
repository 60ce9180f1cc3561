#!/usr/bin/env bash
# Builds an arm64 test machine in the folder $1: `vmlinuz`, and `initrd` with the
# cross-built command line and test programs. The packages come from this machine's apt sources,
# and nothing outside the folder changes.
set -euo pipefail

source=$(cd "$(dirname "$0")/../.." && pwd)
mkdir -p "$1"
cd "$1"
folder=$PWD sysroot=$PWD/sysroot triplet=aarch64-linux-gnu

private_apt() {
  apt-get -qq -o APT::Architecture=arm64 -o APT::Architectures=arm64 -o APT::Sandbox::User= \
    -o Dir::State="$folder/apt" -o Dir::State::status="$folder/apt/status" \
    -o Dir::Cache="$folder/apt" -o Acquire::Languages=none -o Debug::NoLocking=true "$@"
}

make_sysroot() {
  local -a all
  rm -rf apt sysroot cross
  mkdir -p apt/lists/partial apt/archives/partial apt/packages
  touch apt/status
  private_apt update
  mapfile -t all < <(private_apt -s --no-install-recommends install "$@" linux-image-cloud-arm64 |
    awk '$1 == "Inst" { print $2 }' |
    grep -E '^(lib|zlib|uuid-dev|linux-libc|linux-image-[0-9]|busybox)' | grep -Ev 'perl|python|-bin$')
  (cd apt/packages && private_apt download "${all[@]}")
  dpkg --fsys-tarfile apt/packages/linux-image-*.deb | tar -xO --wildcards './boot/vmlinuz-*' >vmlinuz
  rm apt/packages/linux-image-*.deb
  for package in apt/packages/*.deb; do dpkg -x "$package" sysroot; done
  find sysroot -type l -lname '/*' | while read -r link; do
    ln -sfr "$sysroot$(readlink "$link")" "$link"
  done
  rm -rf apt
}

cross_build() {
  local libraries="$sysroot/usr/lib/$triplet:$sysroot/lib/$triplet"
  cat >cross.ini <<END
[binaries]
c = [$(command -v ccache >/dev/null && echo "'ccache', ")'$triplet-gcc', '--sysroot=$sysroot']
ar = '$triplet-ar'
strip = '$triplet-strip'
pkgconfig = 'pkg-config'
glib-compile-resources = 'glib-compile-resources'
[built-in options]
c_link_args = ['-Wl,-rpath-link,$libraries']
[properties]
sys_root = '$sysroot'
pkg_config_libdir = '$sysroot/usr/lib/$triplet/pkgconfig:$sysroot/usr/share/pkgconfig'
[host_machine]
system = 'linux'
cpu_family = 'aarch64'
cpu = 'aarch64'
endian = 'little'
END
  [[ -e cross/build.ninja ]] ||
    meson setup --cross-file cross.ini -Dgui=false -Doptimization=0 -Ddebug=false -Dwerror=true \
      cross "$source" >cross.log || { cat cross.log && false; }
  ninja --quiet -C cross app/cli/caliper tests/unit/test-counters
}

# Copies a library into the guest, with those that it needs.
add_library() {
  [[ -e root/lib/$1 ]] && return
  cp -L "$(find "$sysroot"/{,usr/}lib/$triplet -maxdepth 1 -name "$1" -print -quit)" root/lib
  add_needs "root/lib/$1"
}

add_needs() {
  local name
  for name in $("$triplet-readelf" -d "$@" | sed -n 's/.*(NEEDED).*\[\(.*\)\]/\1/p'); do
    add_library "$name"
  done
}

make_initrd() {
  local program
  rm -rf root
  mkdir -p root/{bin,lib,etc,proc,sys,dev,tmp,home}
  cp cross/app/cli/caliper cross/tests/unit/test-counters "$(find sysroot -name busybox -type f -path '*bin/*')" root/bin
  cp "$source/tests/pmu/init.sh" root/init
  printf 'root:x:0:0::/:/bin/sh\nuser:x:1000:1000::/home:/bin/sh\n' >root/etc/passwd
  for program in known-counts waits stack-shapes; do
    "$triplet-gcc" --sysroot="$sysroot" -O2 -g -pthread "$source/tests/programs/$program.c" -o "root/home/$program"
  done
  add_needs root/bin/caliper root/bin/test-counters root/home/*
  add_library libpfm.so.4
  add_library "$(basename "$(readlink "$sysroot/usr/lib/$triplet/libcapstone.so")")"
  (cd root && find . | cpio --quiet -o -H newc -R 0:0) >initrd
}

# What the command line needs of packages.txt, which is all but the window's.
mapfile -t wanted < <(awk '$1 == "build" && $2 ~ /^lib.*-dev$/ && $2 !~ /gtk|vte|cmark/ { print $2 }' \
  "$source/packages.txt")
wanted+=(busybox-static)
if [[ "${wanted[*]}" != "$(cat packages 2>/dev/null)" ]]; then
  make_sysroot "${wanted[@]}"
  echo "${wanted[*]}" >packages
fi
cross_build
make_initrd
