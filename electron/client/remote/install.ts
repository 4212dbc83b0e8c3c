import { spawn } from 'node:child_process'
import { once } from 'node:events'
import { existsSync, readFileSync, realpathSync } from 'node:fs'
import { mkdir, mkdtemp, rm, symlink, writeFile } from 'node:fs/promises'
import { createRequire } from 'node:module'
import { tmpdir } from 'node:os'
import { dirname, join } from 'node:path'
import { buffer, text } from 'node:stream/consumers'
import manifest from '../../../package.json' with { type: 'json' }
import { PleachError } from '../../../shared/errors.ts'
import { nameOf, type Route } from '../../../shared/machines.ts'
import { entryPoint } from '../../system/entry-points.ts'
import type { Variables } from '../../system/environment.ts'
import { findProgram } from '../../system/find-program.ts'
import { explain, runThere } from './prefix.ts'
import { installFolder } from './reach.ts'

const ready = 'pleach-ready '
const done = 'pleach-installed'

// One group, so that the shell has read all of it before `tar` reads what follows. The copy is put in place only once
// it has run.
const script = String.raw`{
set -e
place="${installFolder}"
draft="$place.new-$$"
trap 'rm -rf "$draft"' EXIT
trap 'exit 1' HUP PIPE TERM
mkdir -p "$draft/bin"
cd "$draft"
printf '\n${ready}%s\n' "$(uname -sm)"
tar -xzof -
exec </dev/null
PATH=$PATH:$("${'$'}{SHELL:-sh}" -ilc 'echo; printenv PATH' 2>/dev/null | grep '^/' | tail -n 1)
works() {
  "$1" -e 'if (parseInt(process.versions.node) < 24) process.exit(1)
    new (require("better-sqlite3"))(":memory:"); require("@lydell/node-pty"); require("koffi")'
}
if works node 2>/dev/null; then
  ln -s "$(node -p process.execPath)" node
else
  command -v npm >/dev/null || { echo 'It has no npm. Install Node 20.19 or later there, with its npm.' >&2; exit 1; }
  rm -rf node_modules
  npm install --no-audit --no-fund --loglevel=error >&2
  if [ -x node_modules/node/bin/node ]; then ln -s node_modules/node/bin/node node; else ln -s "$(node -p process.execPath)" node; fi
  works ./node || { echo 'Pleach needs Node 24, and native packages that load there.' >&2; exit 1; }
fi
printf '%s\n' '#!/bin/sh' 'here=$(dirname "$(readlink -f "$0")")/..' 'exec "$here/node" "$here/main/cli.js" "$@"' >bin/pleach
chmod +x bin/pleach
bin/pleach --version >/dev/null
cd ..
rm -rf "$place"
mv "$draft" "$place"
echo ${done}
exit
}`

const unames: Record<string, string> = {
  'linux x64': 'Linux x86_64',
  'linux arm64': 'Linux aarch64',
  'darwin x64': 'Darwin x86_64',
  'darwin arm64': 'Darwin arm64',
}

/** Copies this build's host into the user's home there. It needs a Node there, and changes no other file. */
export async function install(route: Route, env: Variables): Promise<void> {
  const shell = await runThere(route, env, ['sh'])
  const { wire } = shell
  let hasBegun = false
  try {
    wire.write(script)
    for (let line = await wire.read(); line !== null; line = await wire.read()) {
      if (line === done) return
      if (hasBegun || !line.startsWith(ready)) shell.note(line)
      else {
        hasBegun = true
        // A machine of this one's kind can use its native packages, and then needs no registry.
        shell.input.end(await pack(env, line === ready + unames[`${process.platform} ${process.arch}`]))
      }
    }
    const ending = await shell.ending()
    if (!hasBegun) throw explain(route, ending)
    const cause = ending.said || 'The connection broke.'
    throw new PleachError('HostError', `Cannot install Pleach on ${nameOf(route)}. ${cause}`)
  } finally {
    wire.cut()
  }
}

async function pack(env: Variables, withNatives: boolean): Promise<Buffer> {
  const tar = await findProgram('tar', env)
  if (!tar) throw new PleachError('NotFoundError', 'Cannot pack Pleach for the other machine: there is no tar here.')
  const bundles = dirname(entryPoint('cli'))
  const natives = packagesFrom(bundles, Object.keys(manifest.dependencies))
  const dependencies = Object.fromEntries(
    Object.entries(manifest.dependencies).map(([name, range]) => [name, natives.get(name)?.version ?? range]),
  )
  const { name, version, type, optionalDependencies, allowScripts } = manifest
  const stage = await mkdtemp(join(tmpdir(), 'pleach-install-'))
  try {
    const staged = { name, version, type, private: true, dependencies, optionalDependencies, allowScripts }
    await writeFile(join(stage, 'package.json'), JSON.stringify(staged, null, 2))
    await symlink(bundles, join(stage, 'main'), 'junction')
    for (const [native, { folder }] of withNatives ? natives : []) {
      await mkdir(dirname(join(stage, 'node_modules', native)), { recursive: true })
      await symlink(folder, join(stage, 'node_modules', native), 'junction')
    }
    // COPYFILE_DISABLE keeps macOS from adding a file of attributes for each.
    const args = ['-czhf', '-', '--exclude', 'better-sqlite3/deps', '.']
    const child = spawn(tar, args, { cwd: stage, env: { ...env, COPYFILE_DISABLE: '1' }, windowsHide: true })
    const [archive, said, [status]] = await Promise.all([
      buffer(child.stdout),
      text(child.stderr),
      once(child, 'close'),
    ])
    if (status !== 0) throw new PleachError('HostError', `Cannot pack Pleach for the other machine: ${said}`)
    return archive
  } finally {
    await rm(stage, { recursive: true, force: true })
  }
}

type Packages = Map<string, { readonly folder: string; readonly version: string }>

/** The named packages as `from` finds them, and those that they need. Another platform's are not installed. */
function packagesFrom(from: string, names: readonly string[], found: Packages = new Map()): Packages {
  for (const name of names) {
    const shelves = createRequire(join(from, 'index.js')).resolve.paths(name) ?? []
    const place = shelves.map((shelf) => join(shelf, name)).find((each) => existsSync(join(each, 'package.json')))
    if (!place || found.has(name)) continue
    const folder = realpathSync(place)
    const { version, dependencies, optionalDependencies } = JSON.parse(
      readFileSync(join(folder, 'package.json'), 'utf8'),
    )
    found.set(name, { folder, version })
    packagesFrom(folder, Object.keys({ ...dependencies, ...optionalDependencies }), found)
  }
  return found
}
