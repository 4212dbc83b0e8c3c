import { composerOf, inspectScreen, openProject, send } from '../support/screens.ts'
import { expect, test } from '../support/window.ts'

test('a turn is planned, asked about, followed in its to-do list, and steered', async ({ desktop, model }) => {
  const items = [
    { text: 'Read the cart', status: 'completed' },
    { text: 'Run the tests', status: 'in_progress' },
    { text: 'Add the discount', status: 'pending' },
  ]
  model.answer(
    'Add discounts',
    ['ask_user', { question: 'Should a discount apply **before** tax?', choices: ['Before tax', 'After tax'] }],
    ['propose_plan', { plan: '## Discounts\n\n1. Add `discount` to the cart.\n2. Test it.' }],
  )
  model.answer(
    "[Pleach] Plan mode is over, so you can make changes. Go on with the user's request.",
    ['todo', { items }],
    ['shell', { command: 'sleep 600' }],
  )
  model.answer('Skip the tests', ['spawn_agent', { label: 'docs', prompt: 'Look at the docs', background: true }])
  model.answer('Look at the docs', 'They say nothing of discounts.')
  const page = await openProject(desktop)
  await page.getByRole('button', { name: /^Approvals/ }).click()
  await page.getByRole('menuitem', { name: /Plan first/ }).click()
  await expect(page.getByRole('button', { name: 'Approvals: Plan first' })).toBeVisible()
  await send(page, 'Add discounts')

  const card = page.getByRole('region', { name: 'Approval' })
  await expect(card.getByRole('button', { name: 'After tax' })).toBeVisible()
  await inspectScreen(desktop, 'question')
  await page.keyboard.press('ControlOrMeta+i')
  await page.getByRole('dialog').getByRole('button', { name: 'Before tax' }).click()
  await expect(page.getByRole('dialog')).toContainText('Accept this plan?')
  await inspectScreen(desktop, 'plan-in-needs-you')
  await page.keyboard.press('Escape')
  await expect(page.getByRole('region', { name: 'Question' })).toContainText('You answered: Before tax')
  await expect(page.getByRole('region', { name: 'Proposed plan' })).toContainText('Test it.')
  await inspectScreen(desktop, 'plan')
  await card.getByRole('button', { name: 'Accept and start' }).click()
  await expect(page.getByRole('list', { name: 'Plan' })).toContainText('Add the discount')
  await expect(page.getByRole('button', { name: 'Approvals: Auto' })).toBeVisible()
  await expect(page.getByText('sleep 600').first()).toBeVisible()

  await composerOf(page).fill('Then write the docs')
  await composerOf(page).press('Alt+Enter')
  await send(page, 'Skip the tests')
  const queue = page.getByRole('list', { name: 'Queued messages' }).getByRole('listitem')
  await expect(queue).toHaveText([/docs.*After this turn/, /tests.*At the next step/])
  await composerOf(page).fill('And')
  await inspectScreen(desktop, 'steering')
  await queue.getByRole('button', { name: 'Send now' }).click()
  await expect(page.getByRole('log')).toContainText(
    /Skip the tests.*Sub-agent "docs" ended: done.*Then write the docs/s,
  )
  await inspectScreen(desktop, 'report')
})
