#!/usr/bin/env bash
# Unpacks Debian's Python for 64-bit Arm, and the engine's libraries, into the folder $1.
# It needs no root, and installs nothing. The slow tests use the folder that LEDGER_ARM_ROOT names.
set -euo pipefail
mkdir -p "$1"
root=$(cd "$1" && pwd)
cd "$(dirname "$0")/../.."

apt=$root/apt
mkdir -p "$apt/lists/partial" "$apt/cache/archives/partial"
touch "$apt/status"
options=(-qq -o APT::Architecture=arm64 -o APT::Architectures=arm64 -o Debug::NoLocking=1
  -o "Dir::State::Lists=$apt/lists" -o "Dir::State::Status=$apt/status" -o "Dir::Cache=$apt/cache")
apt-get "${options[@]}" update
apt-get "${options[@]}" install -y --download-only --no-install-recommends python3 libstdc++6
for package in "$apt"/cache/archives/*.deb; do dpkg-deb --extract "$package" "$root"; done
rm -r "$apt"
# A Debian with a merged /usr has no /lib in its packages, and the loader is sought there.
[ -e "$root/lib" ] || ln -s usr/lib "$root/lib"

version=$(readlink "$root/usr/bin/python3")
"${PYTHON:-.venv/bin/python}" -m pip install --quiet --no-compile --target "$root/site" \
  --only-binary :all: --python-version "${version#python}" \
  --platform manylinux_2_28_aarch64 --platform manylinux2014_aarch64 \
  --constraint requirements.txt numba msgspec jsonschema-rs pynacl typing-extensions
