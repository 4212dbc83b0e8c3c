import { mkdir, symlink } from 'node:fs/promises'
import { join } from 'node:path'
import { expect, test as testAlone } from 'vitest'
import { isAllowed, ruleFor } from '../../electron/agents/approval-rules.ts'
import { gitEscapeIn } from '../../electron/agents/builtin/tools/git-guard.ts'
import type { ApprovalRequest } from '../../electron/agents/turn.ts'
import { test } from './harness.ts'

const shell = (detail: string): ApprovalRequest => ({ callId: 'c', tool: 'shell', kind: 'shell', title: '', detail })
const other = (tool: string): ApprovalRequest => ({ ...shell(''), kind: 'other', tool })
const rules = ['npm test', 'git status', 'ls', '', 'mcp__notes__add']

testAlone.for([
  'npm test',
  'npm  test -- "a; b" \'$(c)\'',
  'git status && npm test 2>&1 | ls >/dev/null',
  'ls \\\n -l # then; anything',
])('a rule allows %j', (line) => {
  expect(isAllowed(rules, shell(line))).toBe(true)
})

testAlone.for([
  '',
  'npm testing',
  'npm',
  'lsof',
  'npm test; touch x',
  'npm test && touch x',
  'npm test || touch x',
  'npm test | touch x',
  'npm test & touch x',
  'npm test\ntouch x',
  'ls $(touch x)',
  'ls "$(touch x)"',
  'ls `touch x`',
  'ls <(touch x)',
  'ls > x',
  'ls >/dev/null.txt',
  'ls >&2x',
  "ls $'\\''; touch x",
  "ls \\'; touch x; ls \\'",
  'ls a#; touch x',
  'ls ""#; touch x',
  'ls 2>&1#; touch x',
  "ls # '\ntouch x # '",
  'ls # \\\ntouch x',
  'ls "open',
  'ls <<END\n$(touch x)\nEND',
  'ls () { touch x; }; ls',
  'PATH=. ls',
])('no rule allows %j', (line) => {
  expect(isAllowed(rules, shell(line))).toBe(false)
})

testAlone('a rule allows an MCP tool by its whole name', () => {
  expect(['mcp__notes__add', 'mcp__notes__add_all'].map((tool) => isAllowed(rules, other(tool)))).toEqual([true, false])
  expect([ruleFor(other('mcp__notes__add')), ruleFor(other('fetch'))]).toEqual(['mcp__notes__add', null])
})

testAlone.for([
  ['npm test -- --watch', 'npm test'],
  ['npm run build', 'npm run build'],
  ['git status --short', 'git status'],
  ['pytest -x test/a.py', 'pytest'],
  ['git -c alias.x=y x', null],
  ['npm', null],
  ['uv run python a.py', null],
  ['/bin/sh a.sh', null],
  ['rm a.txt', null],
  ['RM a.txt', null],
  ['del a.txt', null],
  ['node.exe a.js', null],
  ['npm.cmd test', 'npm.cmd test'],
  ['A=1 make', null],
  ['make && make install', null],
] as const)('"always allow" for %j adds %j', ([line, rule]) => {
  expect(ruleFor(shell(line))).toBe(rule)
  if (rule) expect(isAllowed([rule], shell(line))).toBe(true)
})

test('the guard finds every usual way to point git elsewhere', async ({ project }) => {
  await mkdir(join(project.directory, '../other'))
  await symlink('../other', join(project.directory, 'link'))
  const lines = [
    'git --work-tree=../other status',
    'git -c a.b=c --git-dir ../other/.git status',
    'git -C ../other status',
    'git -C sub -C ../.. status',
    'git -C link status',
    'git -C "$OTHER" status',
    'git -c core.worktree=../other status',
    'GIT_DIR=../other git status',
    'env A=1 GIT_WORK_TREE=../other git status',
    'export GIT_INDEX_FILE=x; git status',
    'true && /usr/bin/git "-C" .. status',
    'echo "$(git -C .. status)"',
    'bash -lc "git -C .. status"',
    'cd ../other && git status',
  ]
  expect(lines.filter((line) => gitEscapeIn(line, project.directory, project.directory) === null)).toEqual([])
})

test('the guard lets ordinary git through', ({ project }) => {
  const lines = [
    'git rev-parse --git-dir',
    'git log -C -M',
    'git -C sub status',
    'cd sub && git -C .. status',
    'git commit -m "Explain --work-tree and GIT_DIR=x"',
    'grep -r GIT_DIR= .',
    'env -u GIT_DIR git status',
    "cat >a.sh <<'END'\ngit -C .. status\nEND",
    'cd .. && ls',
  ]
  expect(lines.filter((line) => gitEscapeIn(line, project.directory, project.directory) !== null)).toEqual([])
})

test('a guarded command is neither asked about nor run', async ({ project, agent }) => {
  const turn = await agent.steps(['shell', { command: 'touch ran; git -C .. status' }])
  expect(turn.calls[0]).toMatchObject({ status: 'failed', output: expect.stringContaining('`-C ..` points git away') })
  expect([turn.approvals, await project.exists('ran')]).toEqual([[], false])
})
