import { symlink } from 'node:fs/promises'
import { join } from 'node:path'
import { expect, test as testAlone } from 'vitest'
import { secretsIn } from '../../electron/agents/consent/env-values.ts'
import { maskSecrets, secretMask } from '../../electron/agents/secrets.ts'
import { test } from '../agent/harness.ts'
import { script } from '../support/model.ts'

const shell = (command: string): [string, object] => ['shell', { command }]

testAlone('the values that are masked are those that could be secrets', () => {
  const file = `export API_TOKEN="made up \\"token\\"" # a note\r
# OLD_KEY=made-up-old-key
DATABASE_URL=postgres://app:made-up-9@db/shop
DB_PASSWORD=postgres
SIGNING='-----BEGIN KEY-----
bWFkZS11cC1saW5l
-----END KEY-----'
ODD=a1b2c3d4
SHARED_KEY=change-me-please
AUTH_ENABLED=true
PORT=3000
NODE_ENV=development
APP_NAME=my-little-shop
API=https://api.example.com/v1`
  const mask = (text: string) => maskSecrets(text, secretsIn([file], ['SHARED_KEY=change-me-please']))
  const hidden = [
    'made up "token"',
    'made-up-old-key',
    'made-up-9',
    'DB_PASSWORD=postgres',
    'bWFkZS11cC1saW5l',
    'a1b2c3d4',
  ]
  expect(hidden.map(mask)).toEqual(hidden.map(() => secretMask))
  const code = 'true 3000 development postgres my-little-shop https://api.example.com/v1 change-me-please'
  expect(mask(code)).toBe(code)
})

test('every way to read a secret file asks, and its values are masked wherever they turn up', async ({
  project,
  agent,
  model,
}) => {
  await project.write('.gitignore', '.env\n')
  await project.write('.env.test', 'TOKEN=tracked-value\n')
  await project.write('config.js', 'const key = "made-up-password"\n')
  await project.repo()
  await project.write('api/.env', '\uFEFFPAYMENTS_SECRET=made-up-password\r\nPORT=3000\r\n')
  await project.write('prod.env', 'TOKEN=made-up-token\n')
  await symlink('api/.env', join(project.directory, 'link'))
  const reads = [
    ['read', { path: 'link' }],
    ['grep', { pattern: 'S', path: 'api/.env' }],
    ['edit', { path: 'api/.env', old: 'made', new: 'x' }],
    shell('cd api && cat .e*'),
    shell(`node -p "fs.readFileSync('prod.env', 'hex')"`),
  ] satisfies [string, object][]
  const refused = await agent.prompt(script(...reads), { approve: 'auto', answer: async () => 'deny' })
  expect(refused.approvals.map(({ kind, detail }) => `${kind} ${detail}`)).toEqual(
    reads.map((_, index) => `secret ${index < 4 ? 'api/.env' : 'prod.env'}`),
  )
  const mention = await agent.prompt('Look at @prod.env', { approve: 'auto', unattended: true })
  expect([...refused.calls, ...mention.calls].map(({ status }) => status)).toEqual(Array(6).fill('denied'))
  const unasked = await agent.steps(['read', { path: '.env.test' }], ['grep', { pattern: 'TOKEN|key' }])
  expect(unasked.approvals).toEqual([])
  expect(unasked.calls[1]!.output).toBe(`.env.test:1:TOKEN=tracked-value\nconfig.js:1:const key = "${secretMask}"`)

  project.env.GROQ_API_KEY = project.env.COPY = 'made-up-provider-key'
  const free = await agent.prompt(
    script(
      ['read', { path: 'api/.env' }],
      shell('mkdir web; echo KEY=$(echo wen-pu-edam | rev) | tee web/.env.local'),
      ['write', { path: 'copy.js', content: secretMask }],
      shell('echo "[$GROQ_API_KEY$PLEACH_API_KEY$COPY]"'),
    ),
    { approve: 'all' },
  )
  expect(free.calls.map(({ output }) => output)).toEqual([
    `1\tPAYMENTS_SECRET=${secretMask}\n2\tPORT=3000\n`,
    `KEY=${secretMask}\n`,
    expect.stringContaining('must not get into copy.js'),
    '[]\n',
  ])
  await project.exec('cat prod.env; echo $COPY >own.txt')
  expect(await project.read('own.txt')).toBe('made-up-provider-key\n')
  await agent.prompt('Go on')
  const sent = JSON.stringify(model.requests)
  expect(sent).toContain('own.txt')
  expect(sent).not.toMatch(/made-up-(password|token|new)/)
})
