import { expect, onTestFinished, test } from 'vitest'
import { relocateText, relocateYarnMap } from '../../electron/workspaces/dependencies/relocate.ts'
import { proposeCommands } from '../../electron/workspaces/setup/propose.ts'
import { Scratch } from '../support/scratch.ts'

const moves = [{ from: '/src/shop', to: "/data/O'B ien" }]

test.for([
  ['a.pth', '/src/shop/src\n/src/shop-2\n/old/src/shop\n', "/data/O'B ien/src\n/src/shop-2\n/old/src/shop\n"],
  ['a.pth', '/src/shop/../lib\n/src/x/../shop/a', "/src/shop/../lib\n/data/O'B ien/a"],
  ['bin/a', 'L=/src/shop/../lib', 'L=/src/shop/../lib'],
  ['finder.py', "M = {'a': '/src/shop/a'}", String.raw`M = {'a': '/data/O\'B ien/a'}`],
  ['direct_url.json', '{"url": "file:///src/shop"}', `{"url": "file:///data/O'B%20ien"}`],
  ['bin/activate', 'export V=/src/shop/.venv', String.raw`export V='/data/O'\''B ien'/.venv`],
  ['bin/activate', "V='/src/shop/.venv'", String.raw`V='/data/O'\''B ien/.venv'`],
  ['.bin/tsc', 'P="/src/shop/a:/src/shop/b"', `P="/data/O'B ien/a:/data/O'B ien/b"`],
  [
    'bin/pytest',
    '#!/src/shop/.venv/bin/python3 -E\nimport x',
    `#!/bin/sh\n'''exec' "/data/O'B ien/.venv/bin/python3" -E "$0" "$@"\n' '''\nimport x`,
  ],
] as const)('%s follows its folder: %s', ([path, before, after]) => {
  expect(relocateText(path, before, moves)).toBe(after)
})

test.for([
  ['./packages/a/', './packages/a/'],
  ['../.yarn/cache/a.zip/a/', '../../../me/.yarn/cache/a.zip/a/'],
  ['./.yarn/__virtual__/a-1/0/cache/a.zip/a/', './.yarn/__virtual__/a-1/0/cache/a.zip/a/'],
  ['./.yarn/__virtual__/a-1/2/.yarn/cache/a.zip/a/', './.yarn/__virtual__/a-1/4/me/.yarn/cache/a.zip/a/'],
] as const)("Yarn's map still finds %s", ([before, after]) => {
  const line = (location: string): string => `"packageLocation": "${location}",`
  expect(relocateYarnMap(line(before), { from: '/home/me/shop', to: '/home/data/p/w' })).toBe(line(after))
})

const manifest = (scripts: object, more = {}): string => `\uFEFF${JSON.stringify({ scripts, ...more })}\r\n`

test.for<[Record<string, string>, string, string, string]>([
  [
    { 'package.json': manifest({ dev: 'vite', test: 'vitest' }), 'package-lock.json': '' },
    'npm install --no-save',
    'npm run dev -- --port $PLEACH_PORT',
    'npm test',
  ],
  [
    { 'package.json': manifest({ start: 'node .', test: 'react-scripts test' }), 'yarn.lock': '__metadata:\n' },
    'yarn install --immutable',
    'PORT=$PLEACH_PORT yarn run start',
    'CI=true yarn test',
  ],
  [{ 'package.json': manifest({ test: 'echo "Error: no test specified"' }) }, '', '', ''],
  [{ 'package.json': manifest({}, { packageManager: 'pnpm@10', workspaces: [] }) }, 'pnpm install', '', ''],
  [{ 'package.json': '{ broken', Makefile: 'test:\n\ttrue\n' }, '', '', 'make test'],
  [
    { 'pyproject.toml': 'dev = ["pytest"]', 'uv.lock': '' },
    'uv sync --frozen --inexact',
    '',
    'uv run python -m pytest',
  ],
  [
    { 'manage.py': '', 'requirements.txt': '', 'venv/pyvenv.cfg': '' },
    'venv/bin/python -m pip install -r requirements.txt',
    'venv/bin/python manage.py runserver $PLEACH_PORT',
    'venv/bin/python manage.py test',
  ],
  [{ 'Cargo.toml': '', 'package.json': manifest({ test: 'x' }) }, '', '', 'npm test && cargo test'],
])('the commands proposed for %j', async ([files, startCommand, runCommand, checkCommand]) => {
  const scratch = new Scratch()
  onTestFinished(() => scratch.remove())
  for (const [path, text] of Object.entries(files)) await scratch.write(path, text)
  expect(proposeCommands(scratch.directory)).toEqual({ startCommand, runCommand, checkCommand })
})
