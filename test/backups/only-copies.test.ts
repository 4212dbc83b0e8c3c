import { execFileSync } from 'node:child_process'
import { mkdtempSync, rmSync, statSync } from 'node:fs'
import { expect, onTestFinished } from 'vitest'
import type { PlanOptions } from '../../shared/contract/operations.ts'
import { fingerprint, script, test, undo } from '../sessions/story.ts'
import { testInOwnHost, type TestProject } from '../support/project.ts'
import { forRandomStories } from './random.ts'

/** Files are stamped by a clock that ticks slowly, so it waits until what it made is in the past. */
function sh({ directory, env }: TestProject, line: string): string {
  return execFileSync('bash', ['-ec', `${line}; sleep 0.02`], { cwd: directory, env, encoding: 'utf8' })
}

function paths(listed: readonly { path: string }[]): string[] {
  return listed.map(({ path }) => path).toSorted()
}

function onAnotherDisk({ directory }: TestProject): string {
  const disk = ['/dev/shm', '/var/tmp'].find((each) => statSync(each).dev !== statSync(directory).dev)
  const folder = mkdtempSync(`${disk}/pleach-`)
  onTestFinished(() => rmSync(folder, { recursive: true }))
  return folder
}

const disks = process.platform === 'linux' ? ['this disk', 'another disk'] : ['this disk']

test.for(disks)('what a turn moves in from %s stays, and is listed', async (disk, { project }) => {
  const outside = disk === 'this disk' ? project.beside : onAnotherDisk(project)
  sh(
    project,
    `mkdir -p ${outside}/album/{empty,deep}; cd ${outside}; echo 1 >album/deep/1; echo a >album/a; echo 2 >scan; echo 3 >rows`,
  )
  sh(project, 'echo a >a; echo old >rows; mkdir src; echo s >src/s')
  const turn = await project.exec(
    `mkdir in; mv ${outside}/album ${outside}/scan in; mv ${outside}/rows .; mv src lib; echo t >>lib/s; cp -p a b`,
  )
  expect(paths(turn.uncovered)).toEqual(['in/album', 'in/scan', 'rows'])
  const after = fingerprint(project.directory)

  expect(paths((await project.api.operations.revert({ id: turn.id })).skipped)).toEqual(['in/album', 'in/scan'])
  expect(
    sh(project, 'ls . in/album; cat in/album/deep/1 in/scan rows.moved-in rows src/s').split(/\s+/).join(' '),
  ).toBe('.: a in rows rows.moved-in src in/album: a deep empty 1 2 3 old s ')
  await undo(project)
  expect(fingerprint(project.directory)).toEqual(after)
})

test('what a turn copies, unpacks or links in is reverted', async ({ project }) => {
  const { beside } = project
  sh(project, `mkdir ${beside}/kit; echo 1 >${beside}/kit/f; tar cf ${beside}/kit.tar -C ${beside} kit`)
  const { id } = await project.exec(`tar xf ${beside}/kit.tar; cp -a ${beside}/kit copy; ln ${beside}/kit/f link`)
  await project.api.operations.revert({ id })
  expect(fingerprint(project.directory)).toEqual([])
})

test('an environment that is made over several calls stays whole', async ({ project, model: _model }) => {
  const turn = await project.run(
    script(
      ['shell', { command: 'mkdir -p env/bin; echo home >env/pyvenv.cfg; echo a >a' }],
      ['shell', { command: 'echo "*" >env/.gitignore; echo program >env/bin/python' }],
    ),
  )
  const { files, skipped } = await project.api.operations.revert({ id: turn.id })
  expect([paths(files), paths(skipped), paths(turn.uncovered)]).toEqual([['a'], ['env'], ['env']])
})

test('a link that is made elsewhere between two turns is written through', async ({ project }) => {
  await project.exec('echo old >a')
  sh(project, `ln a ${project.beside}/deployed`)
  await project.api.operations.revert({ id: (await project.exec('echo new >a')).id })
  expect(sh(project, `cat ${project.beside}/deployed`)).toBe('old\n')
})

testInOwnHost('a turn that takes files past a limit is reverted, and undone without loss', async ({ project }) => {
  await project.api.settings.set({ path: ['limits', 'fileMegabytes'], value: 0.001 })
  await project.api.settings.set({ path: ['limits', 'ignoredFiles'], value: 4 })
  sh(
    project,
    'echo data/ >.gitignore; mkdir data build; echo mine | tee log huge data/{edited,deleted,same} build/notes',
  )
  const turn = await project.exec(
    'seq 999 >>log; echo build/ >>.gitignore; echo agent | tee build/notes data/edited data/1 data/2 data/3; rm data/deleted',
  )
  expect(paths(turn.uncovered)).toEqual(['build', 'data'])
  const after = fingerprint(project.directory)
  await project.restart()
  await project.api.operations.revert({ id: turn.id })
  expect(sh(project, 'cat log build/notes data/{edited,deleted,same,1}')).toBe(`${'mine\n'.repeat(5)}agent\n`)
  await project.api.storage.clean()
  await undo(project)
  expect(fingerprint(project.directory)).toEqual(after)

  await project.api.operations.revert({ id: (await project.exec('truncate -s 600M huge')).id })
  expect(sh(project, 'stat -c %s huge; cat huge.before')).toBe(`${600 << 20}\nmine\n`)
})

testInOwnHost(
  'no revert or rewind of random moves, ignores and growth loses a line of the user',
  async ({ project }) => {
    await project.api.settings.set({ path: ['limits', 'fileMegabytes'], value: 0.001 })
    await project.api.settings.set({ path: ['limits', 'ignoredFiles'], value: 8 })
    const folders = ['src', 'data', 'notes', 'data/deep']
    let count = 0
    await project.exec('true')
    await forRandomStories(4, async (dice) => {
      const [top, outside] = [`story-${++count}`, `${project.beside}/${count}`]
      // The stories before this one must not use up its budget.
      sh(project, 'rm -rf story-*')
      const places = [...folders, 'node_modules/a/b', outside]
      sh(project, `mkdir ${top}; cd ${top}; printf 'data/\nnode_modules/\n' >.gitignore; mkdir -p ${places.join(' ')}`)
      const files = places.map((place, index) => `echo mine-${index}x >${place}/x; echo mine-${index}y >${place}/y`)
      sh(project, `cd ${top}; ${files.join('; ')}`)
      const lines = (): string[] => sh(project, `grep -rh ^mine ${top} ${outside}`).split('\n')
      const covered = lines().filter((line) => line < `mine-${folders.length}`)
      const command = (): string => {
        const [folder, name] = [dice.pick(folders), dice.pick(['x', 'y', 'z'])]
        return dice.pick([
          `mv ${dice.pick(places.slice(-2))}/${dice.pick(['x', 'y'])} ${folder}/${name}`,
          `mv node_modules/a ${folder}`,
          `mv src/${name} src/${dice.pick(['x', 'z'])}`,
          `rm src/${name}`,
          `seq 999 >>${folder}/${name}`,
          `touch $(seq -f notes/%g 7)`,
          `touch $(seq -f data/%g 7)`,
          `rm data/[1-7] notes/[1-7]`,
          `echo notes/ >>.gitignore`,
          `echo '*' >${folder}/.gitignore`,
        ])
      }
      const { headId: start } = (await project.locate()).branch
      const story = [1, 2, 3].map(() => `cd ${top}; ${command()}; ${command()}; true`)
      const turns = []
      for (const line of story) turns.push(await project.exec(line))
      const left = lines()

      const { operations } = project.api
      const steps =
        dice.below(2) === 0
          ? [(options: PlanOptions) => operations.rewind({ id: start!, ...options })]
          : turns.toReversed().map(
              ({ id }) =>
                (options: PlanOptions) =>
                  operations.revert({ id, ...options }),
            )
      let wasAllCovered = turns.every(({ uncovered }) => uncovered.every(({ reason }) => reason.includes('moved here')))
      for (const step of steps) {
        if ((await step({})).status !== 'conflict') continue
        wasAllCovered = false
        await step({ resolve: 'keep' })
      }
      expect(lines(), story.join('\n')).toEqual(expect.arrayContaining([...left, ...(wasAllCovered ? covered : [])]))
    })
  },
)
