#!/usr/bin/env bash
# Usage: linux-libraries.sh ELECTRON [PROGRAM]…
# Makes sure that a Linux machine has the libraries that Electron links, and the programs named.
# It installs Debian's packages only when it already runs as root; otherwise it says what is missing.
set -euo pipefail

readonly electron=$1
shift
packages='libgtk-3-0, libnss3, libasound2t64 | libasound2, libgbm1, libxss1, libxtst6, fonts-inter, fonts-dejavu-core'
# Any other program is in the package of its own name.
declare -rA package_of=(
  [bwrap]=bubblewrap [Xvfb]=xvfb [python3]=python3-venv [ps]=procps [pgrep]=procps [ssh-keygen]=openssh-client
  [diff]=diffutils [mkfifo]=coreutils [setsid]=util-linux [unshare]=util-linux [perl]=perl-base
  [ssh]=openssh-client [sshd]=openssh-server
)

missing=$(ldd "$electron" | awk '/not found/ { printf " %s", $1 }')
for program in "$@"; do
  PATH=$PATH:/usr/sbin command -v "$program" >/dev/null && continue
  missing+=" $program"
  packages+=", ${package_of[$program]:-$program}"
done
[ -n "$missing" ] || exit 0

echo "This machine lacks:$missing" >&2
if [ "$(id -u)" -ne 0 ] || ! command -v apt-get >/dev/null; then
  echo "Install them and try again. On Debian or Ubuntu, as root: apt-get satisfy '$packages'" >&2
  exit 1
fi

echo "Installing with apt-get: $packages" >&2
apt-get update -qq >&2
DEBIAN_FRONTEND=noninteractive apt-get satisfy -y -qq --no-install-recommends "$packages" >&2
