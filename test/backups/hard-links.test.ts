import { expect } from 'vitest'
import { draftName } from '../../electron/snapshots/paths.ts'
import { test } from './workspace.ts'

test('a revert and its undo write through every name of a file', async ({ workspace }) => {
  workspace.sh('echo 1 >a; ln a b; ln a ../outside')
  const step = await workspace.step('echo 22 >a; chmod 444 a')
  const undo = await workspace.step(() => workspace.revert(step))
  expect(workspace.sh('cat a b ../outside; stat -c "%h %a" a; ls -A')).toBe('1\n1\n1\n3 644\na\nb\n')
  await workspace.revert(undo)
  expect(workspace.sh('cat a b ../outside; stat -c "%h %a" a')).toBe('22\n22\n22\n3 444\n')
})

test('a link that a step made over a file is not written through', async ({ workspace }) => {
  workspace.sh('echo 1 >a; echo 2 >b; echo 3 >c; echo theirs >../outside')
  const steps = [await workspace.step('echo 22 >b'), await workspace.step('ln -f a b; ln -f ../outside c')]
  await workspace.revert(steps)
  expect(workspace.sh('cat a b c ../outside')).toBe('1\n2\n3\ntheirs\n')
})

test('links that a step broke or deleted come back, and part again on undo', async ({ workspace }) => {
  workspace.sh('echo 1 >a; ln a b; ln a c; mkdir d; echo 2 >d/x; ln d/x d/y')
  const before = workspace.contents()
  const step = await workspace.step('sed -i s/1/one/ a; rm -r c d')
  const after = workspace.contents()
  const undo = await workspace.step(() => workspace.revert(step))
  expect(workspace.contents()).toEqual(before)
  expect(workspace.sh('stat -c %h a b c d/*')).toBe('3\n3\n3\n2\n2\n')
  await workspace.revert(undo)
  expect(workspace.contents()).toEqual(after)
})

test('a second run finishes a linked file that was half written, and spares one that was edited', async ({
  workspace,
}) => {
  workspace.sh('echo before | tee a b; ln a twin; ln b ../outside')
  const plan = await workspace.planRevert(await workspace.step('echo after | tee a b'))
  workspace.sh(`printf bef >a; echo mine >b; touch ${['a', 'b', 'twin'].map(draftName).join(' ')}`)
  expect((await workspace.apply(plan)).skipped).toMatchObject([{ path: 'b' }])
  expect(workspace.sh('cat a twin b; stat -c %h a; ls -A')).toBe('before\nbefore\nmine\n2\na\nb\ntwin\n')
})
