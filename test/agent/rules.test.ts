import { chmod, mkdir, symlink } from 'node:fs/promises'
import { join } from 'node:path'
import { filterAsync } from 'es-toolkit'
import { expect, test as testAlone } from 'vitest'
import { coverageOf } from '../../electron/agents/approval-rules.ts'
import { gitEscapeIn } from '../../electron/agents/builtin/tools/git-guard.ts'
import { onlyReads } from '../../electron/agents/consent/only-reads.ts'
import { programsIn } from '../../electron/agents/consent/programs.ts'
import type { ApprovalRequest } from '../../electron/agents/turn.ts'
import { test } from './harness.ts'

const shell = (detail: string): ApprovalRequest => ({ callId: 'c', tool: 'shell', kind: 'shell', title: '', detail })
const other = (tool: string): ApprovalRequest => ({ ...shell(''), kind: 'other', tool })
const rules = ['npm test', 'git status', 'ls', '', 'mcp__notes__add']
const isAllowed = async (given: string[], request: ApprovalRequest) =>
  (await coverageOf(request, '/work')).isAllowedBy(given)
const ruleFor = async (request: ApprovalRequest) => (await coverageOf(request, '/work')).rule

testAlone.for([
  'npm test',
  'npm  test -- "a; b" \'$(c)\'',
  'git status && npm test 2>&1 | ls >/dev/null',
  'ls \\\n -l # then; anything',
])('a rule allows %j', async (line) => {
  expect(await isAllowed(rules, shell(line))).toBe(true)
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
  'ls\n\\touch x',
  'ls\n\\\ntouch x',
  'ls\\\nof',
  'ls\rx',
  'ls >/dev/null; >x',
  'ls ${a:-`touch x`}',
  'ls &>x',
])('no rule allows %j', async (line) => {
  expect(await isAllowed(rules, shell(line))).toBe(false)
})

testAlone('a rule allows an MCP tool by its whole name', async () => {
  const tools = ['mcp__notes__add', 'mcp__notes__add_all']
  expect(await filterAsync(tools, (tool) => isAllowed(rules, other(tool)))).toEqual(['mcp__notes__add'])
  expect([await ruleFor(other('mcp__notes__add')), await ruleFor(other('fetch'))]).toEqual(['mcp__notes__add', null])
})

testAlone.for([
  ['npm test -- --watch', 'npm test'],
  ['npm run build', 'npm run build'],
  ['git status --short', 'git status'],
  ['pytest -x test/a.py', 'pytest'],
  ['git push --force origin main', 'git push --force origin main'],
  ["psql -c 'select 1'", "psql -c 'select 1'"],
  ['git push {--force,}', null],
  ['uv run python a.py', null],
  ['/bin/sh a.sh', null],
  ['rm a.txt', null],
  ['RM a.txt', null],
  ['del a.txt', null],
  ['node.exe a.js', null],
  ['npm.cmd test', 'npm.cmd test'],
  ['A=1 make', null],
  ['make && make install', null],
] as const)('"always allow" for %j adds %j', async ([line, rule]) => {
  expect(await ruleFor(shell(line))).toBe(rule)
  if (rule) expect(await isAllowed([rule], shell(line))).toBe(true)
})

testAlone.for([
  ['git branch --list', 'git branch -av', ['-D a', '-vD a', '--del a', '-f a b', '-M a', '-l -d a', 'a']],
  [
    'git push',
    'git push -u origin a',
    ['--force', '--force-w', '-uf', 'o +a', 'o :a', 'o a:b', '-d o a', '--mirror', '*'],
  ],
  ['git checkout -b a', 'git checkout -b b main', ['-- .', '.', '-B a', '-b a -f']],
  ['git checkout main', 'git  checkout "main"', ['main -- .', 'main -f', 'a.txt']],
  ['git stash', 'git stash list', ['drop', 'clear', 'pop', '-q drop']],
  ['git commit -m a', 'git commit -am "b c"', ['--amend', '--am', '-n -m a', '-m a --no-verify']],
  ['git reset', 'git reset', ['--hard', '--har', 'HEAD~3']],
  ['git clean -n', 'git clean -n', ['-f', '-n -x', '']],
  ['git diff', 'git diff --stat /work/a', ['--output=a', '--out=a', '--ext-diff', '/etc/a b', '../a b', '~/a b']],
  ['npm run test', 'npm run test --silent', ['deploy', 'test -- --reset', 'test --prefix a']],
  ['npm test', 'npm test -- a.ts', ['-- -u', '--script-shell=a']],
  ['docker compose up', 'docker compose up -d', ['down', 'up -V']],
  ['terraform plan', 'terraform plan', ['plan -destroy']],
] as const)('"always allow" for %j covers %j, and nothing worse', async ([shown, alike, endings]) => {
  const given = [(await ruleFor(shell(shown)))!]
  const worse = endings.map((ending) => `${shown.split(' ').slice(0, 2).join(' ')} ${ending}`)
  expect(await filterAsync([alike, ...worse], (line) => isAllowed(given, shell(line)))).toEqual([alike])
})

testAlone(
  'leading words keep their safe sense, a star allows any arguments, and no rule leaves the sandbox',
  async () => {
    const stored = ['git branch', 'git stash', 'make', 'pytest', 'aws', 'terraform plan *']
    const safe = ['git branch -r', 'git stash push', 'make -j4', 'make test', 'pytest -x a.py', 'terraform plan -out a']
    const others = ['git branch -D a', 'git stash drop', 'make clean', 'aws s3 rm a', 'terraform planet']
    expect(await filterAsync([...safe, ...others], (line) => isAllowed(stored, shell(line)))).toEqual(safe)
    const outside = { ...shell('make'), outside: 'It needs Docker' }
    expect([await isAllowed(stored, outside), await ruleFor(outside)]).toEqual([false, null])
  },
)

testAlone('the programs of a line include the nested ones', async () => {
  const line = `A=1 env -u B timeout 5 /bin/a "$(b | c)" && bash -lc 'if d; then e; fi'; find . -exec f {} +; echo g`
  expect((await programsIn(line)).join(' ')).toBe('b c env timeout a bash d e find f echo')
})

test('a line only reads if its words, links, patterns and programs all say so', async ({ project }) => {
  for (const path of ['a.txt', 'src/b.ts', '.env.example', 'api/.env', 'bare/HEAD', 'odd/-oa', '../other.txt'])
    await project.write(path, '')
  await project.write('.gitignore', '.env\n')
  await project.repo()
  await symlink('../../other.txt', join(project.directory, 'odd/out.md'))
  await symlink('../api/.env', join(project.directory, 'odd/in.md'))
  await symlink('../..', join(project.directory, 'odd/up'))
  const { directory: root, env } = project
  const judge = (lines: string[], PATH = env.PATH!) =>
    filterAsync(lines, (line) => onlyReads(line, { root, cwd: root, env: { ...env, PATH } }))
  const between = / · |\n */
  const reading = `ls -la · cat ${root}/a.txt .env.example | head -n 5 · wc -l src/*.ts 2>/dev/null · cd src && ls
    grep -rn -A 3 a src · rg -i "a|b" · find . -name '*.ts' -mtime -1 · sed -n '1,5p' a.txt · sort -k2 a.txt
    git status -sb; git --no-pager log --oneline -5 · git diff HEAD~1 -- src · git branch --list 'a*'`.split(between)
  const others = `
    ls >b · cat <../other.txt · ls $(touch b) · cat "$HOME/a" · cat ~/a · A=1 ls · ./ls · l* · npm test
    rg --pre=a b · rg -z a · sort -uo b a.txt · sort --out=b · uniq a.txt b · sed -n 1p -i a.txt · sed -n '1w b'
    find . -delete · find . -exec ls {} + · find -L . · find . -fprint b · grep -R a src · grep -f/etc/a b
    git diff --output=b · git log --ext-diff · git -c a=b status · git -C .. status · git branch a · git stash
    git diff ../other.txt a.txt · cd bare && git status · ls .. · ls / · cd .. && ls · cat {a.txt,../other.txt}
    cat odd/out.md · cat odd/o* · ls odd/up/.. · cd odd; cat out.md · cd odd && sort -* · ls .*
    cat api/.env · cat api/.e* · cat odd/in.md · grep -r a · grep -r -A 3 src · rg -uu a · diff api src`.split(between)
  expect(await judge([...reading, ...others])).toEqual(reading)

  await project.write('bin/ls', '')
  await chmod(join(root, 'bin/ls'), 0o755)
  await project.git('config', 'diff.doc.textconv', 'sh convert.sh')
  await project.write('.ignore', '!.env\n')
  expect(await judge(['ls', 'git diff', 'rg a', 'cat a.txt'], `bin:${env.PATH}`)).toEqual(['cat a.txt'])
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
  expect(
    await filterAsync(lines, async (line) => !(await gitEscapeIn(line, project.directory, project.directory))),
  ).toEqual([])
})

test('the guard lets ordinary git through', async ({ project }) => {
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
  expect(
    await filterAsync(lines, async (line) => !!(await gitEscapeIn(line, project.directory, project.directory))),
  ).toEqual([])
})

test('a guarded command is neither asked about nor run', async ({ project, agent }) => {
  const turn = await agent.steps(['shell', { command: 'touch ran; git -C .. status' }])
  expect(turn.calls[0]).toMatchObject({ status: 'failed', output: expect.stringContaining('`-C ..` points git away') })
  expect([turn.approvals, await project.exists('ran')]).toEqual([[], false])
})
