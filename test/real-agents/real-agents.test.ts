import { existsSync } from 'node:fs'
import { delimiter, dirname, join, resolve } from 'node:path'
import { execa } from 'execa'
import { expect, onTestFinished, test } from 'vitest'
import { Scratch } from '../support/scratch.ts'
import { agentIds, type AgentId } from './setups.ts'
import type { Story } from './story.ts'

function searchPath(): string {
  const modules = resolve(process.env.PLEACH_REAL_AGENTS ?? '', 'node_modules')
  if (process.platform !== 'linux' || !existsSync(join(modules, 'opencode-ai'))) {
    throw new Error('This suite needs Linux, and the four agents in PLEACH_REAL_AGENTS. See docs/tests.md.')
  }
  // Installed without its script, opencode's launcher is a placeholder, so its binary comes first.
  const opencode = join(modules, `opencode-linux-${process.arch}`, 'bin')
  const system = ['/usr/local/bin', '/usr/bin', '/bin', '/usr/sbin', '/sbin']
  return [opencode, join(modules, '.bin'), dirname(process.execPath), ...system].join(delimiter)
}

/** These programs know their vendors' addresses, so they get no network, no variables and no home of the developer's. */
async function tellStory(agent: AgentId): Promise<Story> {
  const scratch = new Scratch()
  onTestFinished(() => scratch.remove())
  const asRoot = process.getuid?.() === 0 ? [] : ['--map-root-user']
  const namespaces = [...asRoot, '-n', '-p', '-f', '--mount-proc', '--kill-child']
  const environment = ['env', '-i', `HOME=${scratch.env.HOME}`, `PATH=${searchPath()}`, `TMPDIR=${scratch.root}`]
  // The last command keeps bash as the namespace's first process, where it reaps orphans.
  const shell = ['bash', '-c', 'ip link set lo up && node "$0" "$1"; exit $?']
  const story = [join(import.meta.dirname, 'story.ts'), agent]
  const limits = { timeout: 8 * 60_000, killSignal: 'SIGKILL' } as const
  const { stdout } = await execa('unshare', [...namespaces, ...environment, ...shell, ...story], {
    ...limits,
    cwd: scratch.directory,
  })
  return JSON.parse(stdout) as Story
}

test.for(agentIds)(
  '%s asks, edits a file, is reverted, hears of it in its next turn, and runs commands in the sandbox',
  async (agent) => {
    const story = await tellStory(agent)

    expect(story.edit).toMatchObject({ status: 'done', error: null, text: 'Changed the greeting.' })
    expect(story.approvals).toEqual([expect.stringMatching(/^(edit|shell): [^]*goodbye/)])
    expect(story.edit.parts).toContainEqual(expect.objectContaining({ type: 'tool', status: 'done' }))
    expect(story.edit.files).toEqual([{ path: 'greeting.txt', change: 'modified' }])
    expect(story.afterEdit).toBe('goodbye world\n')

    expect(story.afterRevert).toBe('hello world\n')
    expect(story.gitStatus).toBe('')

    // Its own session went on: the model sees its earlier tool calls, and the reply replays none of them.
    const reply = story.next.parts.filter(({ type }) => type !== 'notice')
    expect(reply).toMatchObject([{ type: 'text', text: 'It was taken back.' }])
    expect(story.nextRequest.map(({ role }) => role)).toContain('tool')
    expect(JSON.stringify(story.nextRequest.filter(({ role }) => role === 'user').slice(-2))).toMatch(/revert/i)

    // In `auto` its own shell is gone, and only leaving the sandbox asks.
    const { turn, approvals, results, logs, status } = story.auto
    expect(turn.files.map(({ path }) => path)).toEqual(['left.txt', 'made.txt'])
    expect(approvals).toEqual(['shell: echo left >left.txt'])
    expect(
      turn.parts.filter((part) => part.type === 'tool' && /made\.txt|pleach-sandbox/.test(part.title)),
    ).toHaveLength(1)
    expect(results).toContain('tried to write /usr/planted')
    expect(results).not.toContain('made-up-key')
    expect([logs, status]).toEqual([['Made', 'start'], ''])
    expect(story.ownShell).toEqual(['shell: touch asked.txt'])
  },
)
