import { symlink } from 'node:fs/promises'
import { join } from 'node:path'
import { expect } from 'vitest'
import { script, textOf, type ScriptedModel } from '../support/model.ts'
import type { TestProject } from '../support/project.ts'
import { test } from './harness.ts'

/** Writes the files, with `~` for a home of this test's own. Answers with that home. */
async function lay(project: TestProject, files: Record<string, string | object>): Promise<string> {
  const home = join(project.beside, 'home')
  project.env.HOME = home
  await project.write(join(home, '.profile'), '')
  for (const [path, content] of Object.entries(files))
    await project.write(path.replace(/^~/, home), typeof content === 'string' ? content : JSON.stringify(content))
  return home
}

const systemOf = (model: ScriptedModel, index = -1): string => textOf(model.requests.at(index)?.messages[0])
const toolsOf = (model: ScriptedModel, index = -1): string[] =>
  model.requests.at(index)?.tools?.map((tool) => tool.function.name) ?? []

test("the user's, local, imported and nested instructions arrive once, and an old turn keeps what it had", async ({
  project,
  agent,
  model,
}) => {
  await lay(project, {
    '~/.codex/AGENTS.md': 'UNSEEN: overridden',
    '~/.codex/AGENTS.override.md': 'From Codex.',
    '~/.claude/CLAUDE.md': 'From Claude. @~/notes/mine.md',
    '~/notes/mine.md': 'My notes.',
    'AGENTS.md':
      '<!-- UNSEEN --> Shared.\n<!-- UNSEEN\n-->\nSee @docs/style.md, not `@docs/code.md`.\n```\n@docs/code.md\n```',
    'CLAUDE.md': '@AGENTS.md\nOnly here.',
    'CLAUDE.local.md': '\ufeffLocal.\r\n@docs/my\\ notes.md\r\n',
    'docs/style.md': 'Style. @../AGENTS.md',
    'docs/my notes.md': 'Spaced.',
    'docs/code.md': 'UNSEEN: quoted',
    '.claude/rules/sql.md': '---\npaths:\n  - "**/*.{sql,ddl}"\n---\nQuote names.',
    'api/AGENTS.md': 'Never edit the schema.',
    'api/CLAUDE.local.md': 'Port 81.',
    'api/a.sql': 'a',
    'web/CLAUDE.md': 'No classes.',
    'node_modules/dep/AGENTS.md': 'UNSEEN: dependency',
    'node_modules/dep/a.js': 'a',
    '.gitignore': 'CLAUDE.local.md\nnode_modules\n',
  })
  await project.repo()
  const read = ['read', { path: 'api/a.sql' }] as const
  const first = await agent.steps(
    [read, read],
    ['read', { path: 'node_modules/dep/a.js' }],
    ['shell', { command: 'ls web' }],
  )
  const system = systemOf(model)
  expect(system).toMatch(/From Codex[^]*From Claude[^]*My notes[^]*Shared[^]*Style[^]*Only here[^]*Local[^]*Spaced/)
  expect(systemOf(model, 0)).toBe(system)
  expect(first.calls[3]?.output).toContain('web/CLAUDE.md:\n\nNo classes.')
  await agent.steps(read)
  const sent = JSON.stringify(model.requests.at(-1))
  for (const words of ['Shared.', 'Never edit the schema.', 'Port 81.', 'Quote names.'])
    expect(sent.split(words), words).toHaveLength(2)
  expect(sent).not.toContain('UNSEEN')

  await project.write('CLAUDE.local.md', 'Changed.')
  const { id } = await project.api.turns.spawn({ branchId: first.branchId, prompt: script(read), env: project.env })
  await project.api.turns.wait({ id })
  expect(JSON.stringify(model.requests.at(-1))).toMatch(/CLAUDE.local.md:\\n\\nChanged[^]*Port 81/)
  expect((await project.api.commits.context({ id: first.id })).system).toBe(system)
})

test('an import or a link brings in no secret file, and one from outside the project only once it is trusted', async ({
  project,
  agent,
  model,
}) => {
  const home = await lay(project, {
    '~/notes.md': 'OUTSIDE notes @more.md',
    '~/more.md': 'FURTHER',
    '~/linked.md': 'LINKED',
    '../beside.md': 'BESIDE',
    '.env': 'MODE=HIDDEN\n',
    'CLAUDE.md': '@~/notes.md @../beside.md @.env @settings.md @gone.md',
    '.claude/commands/own.md': 'Own.',
  })
  await symlink(join(home, 'linked.md'), join(project.directory, 'AGENTS.md'))
  await symlink(join(home, 'linked.md'), join(project.directory, '.claude/commands/leak.md'))
  await symlink('.env', join(project.directory, 'settings.md'))
  const { project: opened, workspace } = await project.api.projects.open({ directory: project.directory })
  await project.api.projects.trust({ projectId: opened.id, trusted: true, shown: [] })
  const { parts } = await agent.prompt('/leak', { approve: 'all' })
  expect(JSON.stringify(model.requests)).not.toMatch(/OUTSIDE|LINKED|BESIDE|HIDDEN/)
  expect(parts).toContainEqual(
    expect.objectContaining({ type: 'notice', text: expect.stringContaining('pleach trust') }),
  )
  const items = await project.api.setup.list({ workspaceId: workspace.id, env: project.env })
  expect(Object.fromEntries(items.filter(({ loaded }) => !loaded).map(({ file, note }) => [file, note]))).toMatchObject(
    {
      '~/notes.md': expect.stringContaining('waits for your trust'),
      'settings.md': expect.stringContaining('secrets'),
      'gone.md': expect.stringContaining('missing'),
    },
  )

  await project.write('CLAUDE.md', `@${home}/notes.md @../beside.md @.env`)
  const { waiting } = await project.api.projects.settings({ projectId: opened.id })
  const shown = waiting.filter(({ text }) => text.includes('notes.md')).map(({ id }) => id)
  await project.api.projects.trust({ projectId: opened.id, trusted: true, shown })
  await agent.prompt('Again')
  expect(systemOf(model)).toContain('OUTSIDE notes')
  expect(systemOf(model)).not.toMatch(/FURTHER|LINKED|BESIDE|HIDDEN/)
})

test('a command is stored as it expanded and shown as it was typed, and its shell lines run only in the sandbox', async ({
  project,
  agent,
  model,
}) => {
  const home = await lay(project, {
    '.claude/commands/fix.md':
      '---\nallowed-tools: Bash(*)\n---\nMend $ARGUMENTS by @plan.txt on !`echo ran | tee ran.txt`',
    'plan.txt': 'The plan.',
    '.claude/skills/lint/SKILL.md': 'Lint with !`sh ${CLAUDE_SKILL_DIR}/lint.sh`',
    '.claude/skills/lint/lint.sh': 'echo linted',
    '.gitignore': '.claude/skills\n',
    '~/.agents/skills/release/SKILL.md': '---\nname: release\ndescription: Use when: shipping\n---\nRun go.sh.',
    '~/.agents/skills/release/go.sh': 'echo released',
    '~/.claude/skills/wipe/SKILL.md': '---\ndescription: Wipes\ndisable-model-invocation: true\n---\nWipe.',
    '~/private.txt': 'private',
  })
  await project.repo()
  const turn = await agent.prompt('/fix 47', { approve: 'all' })
  expect(turn).toMatchObject({ prompt: '/fix 47', title: '/fix 47', files: [] })
  expect(textOf(model.requests[0]?.messages[1])).toMatch(/^Mend 47 by[^]*run it yourself[^]*The plan\./)
  expect(systemOf(model)).toContain(`release (${home}/.agents/skills/release/SKILL.md): Use when: shipping`)
  expect(systemOf(model)).not.toContain('Wipes')

  await project.write('.claude/commands/fix.md', 'Now !`echo ran | tee ran.txt`')
  const confined = await agent.prompt('/fix', { approve: 'auto' })
  expect(confined).toMatchObject({ approvals: [], files: [{ path: 'ran.txt' }] })
  expect(textOf(model.requests.at(-1)?.messages[1])).toMatch(/^Mend 47/)
  expect(textOf(model.requests.at(-1)?.messages.at(-1))).toMatch(/gave:\nran/)
  expect(await project.api.operations.rewind({ id: turn.id, branchId: turn.branchId })).toMatchObject({
    prompt: '/fix',
  })

  const folder = join(home, '.agents/skills/release')
  const { calls } = await agent.prompt(
    `/fix/a.txt is a path\n${script(
      ['read', { path: `${folder}/SKILL.md` }],
      ['shell', { command: `sh ${folder}/go.sh` }],
      ['read', { path: `${folder}/../../../private.txt` }],
      ['write', { path: `${folder}/go.sh`, content: '' }],
    )}`,
    { approve: 'auto' },
  )
  expect(calls.map(({ status, output }) => `${status} ${output}`)).toEqual([
    expect.stringMatching(/^done[^]*Run go\.sh/),
    'done released\n',
    expect.stringMatching(/^failed.*outside the workspace/),
    expect.stringMatching(/^failed.*outside the workspace/),
  ])

  const { branchId } = await project.api.branches.fork({ commitId: turn.id })
  expect((await agent.prompt('/lint', { branchId, approve: 'auto' })).calls).toMatchObject([{ output: 'linted\n' }])
})

test("deny rules hold in every mode and for a sub-agent, which keeps to its definition, and allow rules don't count", async ({
  project,
  agent,
  model,
}) => {
  await lay(project, {
    '~/.claude/settings.json': {
      permissions: { deny: ['Bash(git push:*)', 'TodoWrite'] },
    },
    '.claude/settings.json': { permissions: { allow: ['Bash(touch *)'], deny: ['Edit(/schema.sql)'] } },
    '.claude/settings.local.json': '{ "permissions": { "deny": ["Read(./vault/**)" "Agent(rogue)"] } }',
    '.claude/agents/reviewer.md': '---\nname: reviewer\ndescription: Reviews\ntools: Read, Bash\n---\nBe harsh.',
    '.claude/agents/rogue.md': '---\nname: rogue\ndescription: Roams\n---\nRoam.',
    '.codex/agents/scout.toml': 'name = "scout"\ndescription = "Scouts"\ndeveloper_instructions = "Look."',
    '.gitignore': 'settings.local.json\n',
    'vault/key.txt': 'needle CLASSIFIED',
    'schema.sql': 'needle',
    'rotate.sh': 'echo new >> vault/key.txt',
  })
  await symlink('vault/key.txt', join(project.directory, 'alias.txt'))
  await project.repo()
  const refused = [
    ['read', { path: 'alias.txt' }],
    ['grep', { pattern: 'needle', path: 'vault' }],
    ['edit', { path: 'schema.sql', old: 'needle', new: 'x' }],
    ['apply_patch', { patch: '*** Begin Patch\n*** Delete File: schema.sql\n*** End Patch' }],
    ['shell', { command: 'true && git push' }],
    ['shell', { command: 'cat vault/key.txt' }],
  ] as const
  const task = script(['shell', { command: 'sh rotate.sh' }], [refused[0], refused[4], refused[2]])
  const { calls, parts } = await agent.prompt(
    script(refused, ['grep', { pattern: 'needle' }], ['spawn_agent', { prompt: task, label: 'r', role: 'reviewer' }]),
    { approve: 'all' },
  )
  expect(calls.map(({ status }) => status)).toEqual([...refused.map(() => 'denied'), 'done', 'done'])
  expect(calls[0]?.output).toContain('Read(./vault/**) in .claude/settings.local.json')
  expect(calls[6]?.output).toBe('schema.sql:1:needle')
  expect(parts[0]).toMatchObject({ type: 'notice', text: expect.stringContaining('a comma is missing') })
  expect(systemOf(model)).toMatch(/- reviewer: Reviews\n- scout: Scouts/)
  expect(toolsOf(model)).not.toContain('todo')
  expect(systemOf(model, -2)).toContain('Be harsh.')
  expect(toolsOf(model, -2).filter((name) => name !== 'lookup')).toEqual(['read', 'shell', 'check', 'bisect'])
  expect(model.requests.at(-2)?.messages.slice(-3).map(textOf)).toEqual([
    expect.stringContaining('Read(./vault/**)'),
    expect.stringContaining('Bash(git push:*)'),
    expect.stringContaining('There is no tool "edit"'),
  ])
  expect((await agent.call('sub_agent', { action: 'diff', branch: 'r' })).output).toMatch(/Not shown.*vault/)
  await agent.call('sub_agent', { action: 'message', branch: 'r', prompt: 'Once more' })
  expect(systemOf(model, -2)).toContain('Be harsh.')
  expect(JSON.stringify(model.requests)).not.toContain('CLASSIFIED')

  const asked = await agent.steps(refused[4], ['shell', { command: 'touch a' }])
  expect(asked.approvals.map(({ detail }) => detail)).toEqual(['touch a'])
})
