import { expect, test } from 'vitest'
import { ProcessTree } from '../../electron/processes/tree.ts'

const running = (pid: number, parent: number, startedAt: number, group = pid) => ({ pid, parent, group, startedAt })

test('a child stays in the tree after its parent has died', () => {
  const tree = new ProcessTree(10, [running(10, 1, 100), running(11, 10, 101), running(12, 1, 102)])
  expect(tree.membersAmong([running(11, 1, 101), running(12, 1, 102), running(13, 11, 103)])).toEqual([11, 13])
})

test("a stranger that is given a member's id stays out of the tree, with its children", () => {
  const tree = new ProcessTree(10, [running(10, 1, 100), running(11, 10, 101)])
  expect(tree.membersAmong([running(10, 1, 100), running(11, 1, 200), running(12, 11, 201)])).toEqual([10])
})

test('the tree of a process that has exited holds what is left of its group, and no successor to its id', () => {
  expect(new ProcessTree(10, []).membersAmong([running(11, 1, 101, 10)])).toEqual([11])
  expect(new ProcessTree(10, []).membersAmong([running(10, 1, 200), running(11, 10, 201)])).toEqual([])
})
