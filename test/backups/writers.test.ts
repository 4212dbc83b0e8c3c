import { expect } from 'vitest'
import type { Written } from '../../electron/processes/writers.ts'
import { attribute, nothingWritten } from '../../electron/snapshots/calls/writers.ts'
import { test } from './workspace.ts'

interface Story extends Partial<Written> {
  readonly name: string
  /** What the call and the user did, mixed. */
  readonly during: string
  readonly own: string[]
  readonly unsure?: string[]
  /** What is left after a revert, as a script that starts from the first files. */
  readonly left: string
}

const start = 'mkdir -p d/sub; echo a >a; echo m >mine; echo 1 >d/one; echo 2 >d/sub/two; echo h >h; ln h twin'
const moved = ['d', 'd/one', 'd/sub', 'd/sub/two', 'e', 'e/one', 'e/sub', 'e/sub/two']

const stories: Story[] = [
  {
    name: 'saves, deletions and new folders beside the call',
    during: 'echo x >a; echo saved >mine; rm -r d/sub; mkdir new; echo n >new/n; chmod 700 d; echo x >d/one',
    paths: ['a', 'd/one', 'never-made'],
    own: ['a', 'd/one'],
    left: 'echo saved >mine; rm -r d/sub; mkdir new; echo n >new/n; chmod 700 d',
  },
  {
    name: "a save in the call's new folder",
    during: 'mkdir -p new/deep; echo x >new/deep/x; echo n >new/n',
    paths: ['new/deep/x'],
    own: ['new', 'new/deep', 'new/deep/x'],
    left: 'mkdir new; echo n >new/n',
  },
  {
    name: 'a write through one of two names',
    during: 'echo more >>h',
    paths: ['h'],
    own: ['h', 'twin'],
    left: '',
  },
  {
    name: 'a write through a name that is gone',
    during: 'echo more >>h; rm h',
    paths: ['h'],
    own: ['h', 'twin'],
    unsure: ['twin'],
    left: '',
  },
  {
    name: 'a new file in a folder that the call fills and renames',
    during: 'echo n >d/notes; echo x >d/x; mv d e',
    paths: ['d/x'],
    trees: ['d', 'e'],
    own: [...moved, 'e/x'],
    left: 'mkdir e; echo n >e/notes',
  },
  {
    name: 'a save in a folder that the call renames',
    during: 'echo saved >d/one; mv d e',
    trees: ['d', 'e'],
    own: moved,
    unsure: ['e/one'],
    left: '',
  },
  {
    name: 'a file that both wrote',
    during: 'echo x >a; echo both >mine',
    paths: ['a', 'mine'],
    shared: ['mine'],
    own: ['a', 'mine'],
    unsure: ['mine'],
    left: '',
  },
]

test.for(stories)('a call has only what it wrote: $name', async (story, { workspace }) => {
  workspace.sh(`mkdir ../expected; (cd ../expected; ${start}; ${story.left}); ${start}`)
  const call = await workspace.step(story.during)
  const { after, unsure } = await attribute(await workspace.store(), call, {
    ...nothingWritten,
    ...story,
    rest: 'others',
  })
  expect(await workspace.changedBy({ ...call, after })).toEqual(story.own)
  expect([...unsure]).toEqual(story.unsure ?? [])
  await workspace.revert({ ...call, after })
  expect(workspace.contents()).toEqual(workspace.contents(`${workspace.directory}/../expected`))
})
