#!/usr/bin/env bash
# Unpacks Debian's arm64 packages, and those they need, into a folder: arm_sysroot.sh FOLDER PACKAGE...
# apt gets a state of its own there, so this needs no root and leaves the system's packages alone.
set -euo pipefail

mkdir -p "$1"/apt/{lists,archives}/partial
root=$(realpath "$1")
shift
apt=(apt-get -qq -o APT::Architecture=arm64 -o APT::Architectures=arm64 -o APT::Sandbox::User="$(id -un)"
  -o Dir::State="$root/apt" -o Dir::State::status="$root/apt/status" -o Dir::Cache="$root/apt")
touch "$root/apt/status"
"${apt[@]}" update
"${apt[@]}" install --download-only --no-install-recommends "$@"
for package in "$root"/apt/archives/*.deb; do
  dpkg-deb --extract "$package" "$root"
done
rm -r "$root/apt"

find "$root" -type l -lname '/*' | while read -r link; do
  ln -sfn "$root$(readlink "$link")" "$link"
done
