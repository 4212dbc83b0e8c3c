import { expect } from 'vitest'
import { forRandomStories, type Dice } from '../backups/random.ts'
import { redo, undo } from '../sessions/story.ts'
import { test, type TestProject } from '../support/project.ts'
import { isThorough } from '../support/thorough.ts'
import { collectGarbage, judge, newestInit, setUpRepository, sh } from './judge.ts'

/** Many of them fail in many states, as an agent's do. */
function gitLine(dice: Dice, mark: string): string {
  const branch = dice.pick(['main', 'idea', 'work', 'work/deep'])
  const edit = `echo ${mark} >${dice.pick(['a.txt', 'b.txt', 'c.txt'])}`
  return dice.pick([
    `${edit}; git add .; git commit -qm ${mark}`,
    `${edit}; git add .; git commit -qm ${mark}`,
    `${edit}; git commit -qa --amend -m ${mark}`,
    `${edit}; git add ${dice.pick(['.', '-N .'])}; echo more >>b.txt`,
    `git ${dice.pick(['rm -q --cached a.txt', 'mv b.txt c.txt', 'restore --staged .', 'clean -fdq'])}`,
    `git reset -q ${dice.pick(['--hard', '--soft', '--mixed'])} ${dice.pick(['HEAD~', branch])}`,
    `git switch -q ${dice.pick(['', '-C', '--detach'])} ${branch}`,
    `git branch ${dice.pick(['-f', '-D', '-m'])} ${branch}`,
    `git tag ${dice.pick(['-f', '-d', `-fam ${mark}`])} v1`,
    `${edit}; git stash -qum ${mark}`,
    `git stash ${dice.pick(['pop -q', 'drop -q', 'drop -q stash@{1}', 'clear'])}`,
    `git ${dice.pick(['merge --no-edit', 'rebase', 'rebase --autostash', 'cherry-pick', 'revert --no-edit'])} ${branch}`,
    `git add .; for it in merge rebase cherry-pick revert; do git $it ${dice.pick(['--abort', '--continue'])}; done`,
  ])
}

async function begin(project: TestProject, dice: Dice) {
  project.nextProject()
  await setUpRepository(project, dice.pick([undefined, newestInit]))
  const story: string[] = []
  async function turn() {
    const lines = Array.from({ length: 1 + dice.below(3) }, (_, index) => gitLine(dice, `${story.length}-${index}`))
    story.push(lines.join('; '))
    return project.exec(`export GIT_EDITOR=true; echo ${story.length} >>.turns; ${story.at(-1)}; true`)
  }
  await project.write('.git/info/exclude', '.turns\n')
  return { story, turn }
}

test('git agrees that undo, redo and rewind bring back each state of random turns', ({ project }) =>
  forRandomStories(isThorough ? 4 : 2, async (dice) => {
    const { story, turn } = await begin(project, dice)
    const steps = []
    for (let count = 0; count < 5; count++) steps.push({ ...(await turn()), state: await judge(project) })
    const expectState = async ({ state }: (typeof steps)[number]) =>
      expect(await judge(project), story.join('\n')).toEqual(state)
    await collectGarbage(project)
    for (const step of steps.slice(0, -1).toReversed()) await undo(project).then(() => expectState(step))
    await collectGarbage(project)
    for (const step of steps.slice(1)) await redo(project).then(() => expectState(step))
    const target = dice.pick(steps.slice(0, -1))
    await project.api.operations.rewind({ id: target.id })
    await expectState(target)
    await sh(project, 'git fsck')
  }))

test("a revert out of order loses none of the user's commits, tags and stashes, and can be undone", ({ project }) =>
  forRandomStories(isThorough ? 4 : 2, async (dice) => {
    const { story, turn } = await begin(project, dice)
    const turns = [await turn(), await turn(), await turn()]
    const own = 'echo mine >mine.txt; git add mine.txt'
    const line = dice.pick([`${own}; git commit -qm mine`, `${own}; git stash -qm mine`, 'git tag mine', own])
    story.push(`user: ${line}`)
    await sh(project, `(${line}) || true`)
    const list = `git log --format=%s --branches HEAD; git stash list --format=%gs; git tag; git ls-files --stage`
    const mine = () => sh(project, `{ ${list}; } | grep mine || true`)
    const [before, state] = [await mine(), await judge(project)]

    const index = dice.below(turns.length)
    story.push(`revert ${index}`)
    const { id } = await project.api.operations.revert({ id: turns[index]!.id, resolve: 'take' })
    expect(await mine(), story.join('\n')).toBe(before)
    await collectGarbage(project)
    if (id) await undo(project)
    expect(await judge(project), story.join('\n')).toEqual(state)
    await sh(project, 'git fsck')
  }))
