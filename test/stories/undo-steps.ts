import assert from 'node:assert/strict'
import { pick, type Dice } from './dice.ts'
import { confirm } from './preview.ts'
import type { Operation, World } from './world.ts'

type Verb = 'undo' | 'redo'

/** The operations for which the History panel offers `verb`. Each must be one that the model can follow that way. */
async function offered(world: World, verb: Verb): Promise<Operation[]> {
  const rows = await world.api.operations.list({ projectId: world.projectId })
  return world.operations.filter((operation) => {
    const row = rows.find(({ id, commitId }) => id === operation.id || commitId === operation.id)
    assert(row, `The undo log lacks ${operation.name}`)
    return !row.setAside && row.undone === (verb === 'redo') && isDue(world, operation, verb)
  })
}

function isDue(world: World, operation: Operation, verb: Verb): boolean {
  return world.branches.includes(operation.branch) && operation.next() === verb
}

/** With the coin, the branch's own Undo or Redo command; otherwise a row of the History panel. */
async function step(world: World, dice: Dice, verb: Verb): Promise<void> {
  const operation = dice.coin
    ? pick(
        [...world.latest.values()].filter((each) => isDue(world, each, verb)),
        dice.first,
      )
    : pick(await offered(world, verb), dice.second)
  if (!operation) return
  const { branch, name, id } = operation
  world.tell(branch, dice.coin ? `${verb}, which must take ${name}` : `${verb} ${name}`)
  const confirmed = await confirm(world, branch, dice, (options) =>
    world.api.operations[verb]({ branchId: branch.id, ...(!dice.coin && { id }), ...options }),
  )
  await operation.follow(confirmed)
  const { outcome } = confirmed
  if (outcome.id === null) return void world.latest.delete(branch)
  assert.equal(outcome.operationId, id, "What the toast's button would take back")
  world.latest.set(branch, operation)
}

export const undo = (world: World, dice: Dice): Promise<void> => step(world, dice, 'undo')

export const redo = (world: World, dice: Dice): Promise<void> => step(world, dice, 'redo')
