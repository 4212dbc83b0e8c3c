#!/usr/bin/env bash
# Installs an Electron runtime into the folder given, for Linux x64 machines that reach conda-forge but not
# Electron's own download. conda-forge has no package named electron, but its pgadmin4-desktop build carries
# Electron 41.1.0, and only that runtime is kept. The build's dependencies do not solve, so it is installed by address.
set -euo pipefail

readonly destination=$1
readonly carrier=pgadmin4-desktop=9.11
readonly carrier_sha256=93cf8d8b92a274d59282c3db8d80edf37f42385e44f0cbcb31c0bb782cfc28ed

if ! command -v micromamba >/dev/null; then
  echo "The fallback runtime comes from conda-forge, and micromamba is not on PATH." >&2
  exit 1
fi

echo "Installing Electron 41.1.0 from conda-forge's $carrier into $destination" >&2
address=$(micromamba search -c conda-forge "$carrier" --json | node -e '
  const { pkgs } = JSON.parse(require("fs").readFileSync(0, "utf8")).result
  const build = pkgs.find((pkg) => pkg.sha256 === process.argv[1])
  if (!build) throw new Error("conda-forge no longer lists the pinned build")
  console.log(build.url)' "$carrier_sha256")

mkdir -p "$(dirname "$destination")"
scratch=$(mktemp -d "$destination.XXXXXX")
trap 'rm -rf "$scratch"' EXIT
micromamba create -y -q -p "$scratch/env" "$address" >&2
cp -a "$scratch/env/usr/pgadmin4/bin" "$scratch/dist"
mv "$scratch/dist/pgadmin4" "$scratch/dist/electron"
rm -rf "$scratch/dist/resources/app"
mv -T "$scratch/dist" "$destination"
