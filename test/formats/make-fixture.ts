// Writes test/fixtures/VERSION/ with the code of a release: `node test/formats/make-fixture.ts BUILT_CHECKOUT`.
import assert from 'node:assert/strict'
import { execFileSync } from 'node:child_process'
import { mkdirSync, readdirSync, rmSync } from 'node:fs'
import { join, resolve } from 'node:path'
import { setTimeout as sleep } from 'node:timers/promises'
import { KillableProject } from '../crashes/killable-project.ts'
import { startScriptedModel } from '../support/model.ts'
import { homes } from './homes.ts'
import { placeholder, relocate } from './relocate.ts'

const release = process.argv[2]
assert(release, 'Name a checkout of the release in which `npm run build` has run.')
const model = await startScriptedModel()

for (const [name, fill] of Object.entries(homes)) {
  const project = new KillableProject()
  project.cli = resolve(release, 'out/main/pleach.js')
  Object.assign(project.env, model.env)
  // A fixture grows older than any default.
  const limits = { keepDays: 36_500, trashDays: 36_500, spares: 0 }
  await project.write(join(project.home, 'settings.json'), JSON.stringify({ limits }))
  await project.write('.gitignore', '.env\n')
  await project.write('.env', 'KEY=1\n')
  await project.write('notes.txt', 'one\r\ntwo\r\n')
  await project.git('init', '-q', '-b', 'main', '--template=')
  // Git's logs name the machine.
  await project.git('config', 'core.logAllRefUpdates', 'false')
  await project.repo()
  await project.start()
  const { version } = await project.api.host.status()
  await fill(project)
  await project.end('SIGTERM')
  // A killed host's monitor writes once more, a second later.
  await sleep(1500)

  for (const path of ['home', 'data/reserve', 'data/compiled', 'data/logs', 'data/host.json', 'project/.git/hooks'])
    rmSync(join(project.root, path), { recursive: true, force: true })
  relocate(project.root, project.root, placeholder)
  const folder = join(import.meta.dirname, '../fixtures', version)
  mkdirSync(folder, { recursive: true })
  const nobody = ['--owner=0', '--group=0', '--numeric-owner']
  execFileSync('tar', ['-czf', join(folder, `${name}.tar.gz`), ...nobody, ...readdirSync(project.root)], {
    cwd: project.root,
  })
  await project.remove()
}
await model.close()
