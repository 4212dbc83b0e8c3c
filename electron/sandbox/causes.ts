import { readFileSync } from 'node:fs'
import { release } from 'node:os'
import { parseEnv } from 'node:util'
import type { NoSandbox } from '../../shared/sandbox.ts'
import type { Variables } from '../system/environment.ts'
import { isOutOfReach, unless } from '../system/error-codes.ts'
import { quoteWord } from '../system/shell-words.ts'

/** The facts that decide whether a sandbox can start. */
export interface Machine {
  readonly platform: NodeJS.Platform
  readonly arch: string
  /** The kernel's. */
  readonly release: string
  readonly isRoot: boolean
  readonly env: Variables
  /** A system file's text, or null where there is none to read. */
  read(path: string): string | null
}

/** By the `ID` or `ID_LIKE` of os-release. */
const installCommands = new Map([
  ['debian', 'sudo apt install bubblewrap'],
  ['ubuntu', 'sudo apt install bubblewrap'],
  ['fedora', 'sudo dnf install bubblewrap'],
  ['rhel', 'sudo dnf install bubblewrap'],
  ['arch', 'sudo pacman -S bubblewrap'],
  ['suse', 'sudo zypper install bubblewrap'],
  ['alpine', 'sudo apk add bubblewrap'],
  ['void', 'sudo xbps-install bubblewrap'],
  ['gentoo', 'sudo emerge sys-apps/bubblewrap'],
  ['nixos', 'nix-env -iA nixos.bubblewrap'],
])

export function thisMachine(env: Variables): Machine {
  const read = (path: string): string | null => unless(isOutOfReach, () => readFileSync(path, 'utf8').trim()) ?? null
  const { platform, arch } = process
  return { platform, arch, release: release(), isRoot: process.getuid?.() === 0, env, read }
}

/** Why bubblewrap would be of no use here, or null. */
export function unfit({ platform, arch, release: kernel }: Machine): NoSandbox | null {
  if (platform === 'win32')
    return { problem: 'Pleach has no sandbox for Windows.', remedy: 'Install Pleach in WSL 2, and work there.' }
  if (platform === 'darwin')
    return { problem: 'This macOS lacks /usr/bin/sandbox-exec.', remedy: 'Run Pleach in a Linux virtual machine.' }
  if (platform !== 'linux')
    return { problem: `Pleach has no sandbox for ${platform}.`, remedy: 'Run Pleach on Linux or macOS.' }
  // WSL 2's kernels spell the name in lower case.
  if (kernel.endsWith('-Microsoft')) {
    const remedy = 'Convert the distribution: in PowerShell, run `wsl --set-version NAME 2`.'
    return { problem: 'WSL 1 has no user namespaces.', remedy }
  }
  if (arch !== 'x64' && arch !== 'arm64')
    return { problem: `The sandbox does not support ${arch} processors.`, remedy: 'Run Pleach on x64 or arm64.' }
  const [major = 0, minor = 0] = kernel.match(/\d+/g)?.map(Number) ?? []
  if (major < 5 || (major === 5 && minor < 14))
    return { problem: `Linux ${major}.${minor} is too old for the sandbox.`, remedy: 'Upgrade to Linux 5.14 or later.' }
  return null
}

export function notInstalled(machine: Machine): NoSandbox {
  const { ID = '', ID_LIKE = '' } = parseEnv(machine.read('/etc/os-release') ?? '')
  const [command] = [ID, ...ID_LIKE.split(' ')].flatMap((id) => installCommands.get(id) ?? [])
  const remedy = command ? `Run \`${asAdministrator(machine, command)}\`.` : 'Install the package "bubblewrap".'
  return { problem: 'Bubblewrap (bwrap) is not installed.', remedy }
}

/** Why `program` failed, when the last thing it said was `complaint`. */
export function whyRefused(machine: Machine, program: string, complaint: string): NoSandbox {
  const { isRoot, env } = machine
  const has = (name: string, value: string): boolean => machine.read(`/proc/sys/${name.replaceAll('.', '/')}`) === value
  const run = (command: string): string => `\`${asAdministrator(machine, command)}\``
  const switchedOff = (name: string, value: number): NoSandbox => ({
    problem: `User namespaces are switched off (${name} is 0).`,
    remedy: `Run ${run(`sudo sysctl -w ${name}=${value}`)}, and put that setting in /etc/sysctl.d to keep it.`,
  })
  const failure = `${program} cannot start (${complaint})`
  if (!/namespace|not permitted|permission denied/i.test(complaint))
    return { problem: `${failure}.`, remedy: 'Install the package "bubblewrap" again.' }

  if (has('user.max_user_namespaces', '0')) return switchedOff('user.max_user_namespaces', 15_000)
  if (!isRoot && has('kernel.unprivileged_userns_clone', '0')) return switchedOff('kernel.unprivileged_userns_clone', 1)
  const markers = ['/.dockerenv', '/run/.containerenv']
  if (env.container || env.KUBERNETES_SERVICE_HOST || markers.some((path) => machine.read(path) !== null)) {
    const options = ['seccomp', 'apparmor', 'systempaths'].map((name) => `--security-opt ${name}=unconfined`).join(' ')
    return {
      problem: `This container does not let bubblewrap make namespaces (${complaint}).`,
      remedy: `With Docker, start it with \`${options}\`, which loosens the container itself. If it holds nothing to protect, choose Allow all instead.`,
    }
  }
  if (!isRoot && has('kernel.apparmor_restrict_unprivileged_userns', '1')) {
    const profile = quoteWord(`abi <abi/4.0>, profile bwrap "${program}" flags=(unconfined) { userns, }`)
    const file = '/etc/apparmor.d/bwrap'
    return {
      problem: 'AppArmor restricts user namespaces, as it does from Ubuntu 24.04 on.',
      remedy: `Allow them for bubblewrap: ${run(`echo ${profile} | sudo tee ${file} && sudo apparmor_parser -r ${file}`)}.`,
    }
  }
  return { problem: `${failure}.`, remedy: "Have the system's security policy let it make user namespaces." }
}

function asAdministrator({ isRoot }: Machine, command: string): string {
  return isRoot ? command.replaceAll('sudo ', '') : command
}
