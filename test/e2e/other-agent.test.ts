import type { AgentAction } from '../protocols/scripted-agent.ts'
import { agent, program, prompt } from '../protocols/scripted.ts'
import { hostOf, inspectScreen, openProject, send } from '../support/screens.ts'
import { expect, test } from '../support/window.ts'

test("another agent's options and commands show before its first turn, and its question and diff in it", async ({
  desktop,
}) => {
  const page = await openProject(desktop)
  await hostOf(desktop).settings.set({ path: ['agents', agent], value: { command: [...program, '--options'] } })
  await page.getByRole('button', { name: /^Agent:/ }).click()
  await page.getByRole('menuitem', { name: agent }).click()

  await page.getByRole('button', { name: 'Model: Small' }).click()
  await inspectScreen(desktop, 'agent-models')
  await page.getByRole('option', { name: 'Large' }).click()
  await page.getByRole('button', { name: 'Reasoning effort: Low' }).click()
  await page.getByRole('menuitem', { name: 'High' }).click()
  await expect(page.getByRole('button', { name: 'Reasoning effort: High' })).toBeVisible()
  await page.getByRole('button', { name: 'Mode: Build' }).click()
  await expect(page.getByRole('menuitem')).toHaveText(['Build', 'Plan', 'Fast mode'])
  await page.getByRole('menuitem', { name: 'Fast mode' }).click()

  const box = page.getByRole('textbox', { name: 'Message' })
  await box.pressSequentially('/re')
  await expect(page.getByRole('option')).toHaveText('/review whatLook over the changes')
  await box.press('Tab')
  await expect(box).toHaveValue('/review ')

  const diff = { type: 'diff', path: 'fence.txt', oldText: 'a\nbare\nb\n', newText: 'a\npainted\nb\n' } as const
  const sides = { type: 'array', items: { type: 'string', enum: ['Front', 'Back', 'Top'] } }
  const steps: AgentAction[] = [
    {
      update: {
        sessionUpdate: 'tool_call',
        toolCallId: '1',
        title: 'Write fence.txt',
        kind: 'edit',
        status: 'completed',
        content: [diff],
      },
    },
    { message: 'Which sides?', form: { properties: { sides } } },
    { update: { sessionUpdate: 'usage_update', used: 10, size: 100, cost: { amount: 1.5, currency: 'USD' } } },
  ]
  await box.clear()
  await send(page, prompt(...steps))
  const card = page.getByRole('region', { name: 'Approval' })
  for (const name of ['Top', 'Front']) await card.getByRole('button', { name }).click()
  await page.getByRole('button', { name: 'Write fence.txt', exact: true }).click()
  await expect(page.getByRole('group', { name: 'Changes of fence.txt' }).locator('.added')).toHaveText('+painted')
  await inspectScreen(desktop, 'agent-question')
  await card.getByRole('button', { name: 'Answer' }).click()
  await expect(page.getByRole('region', { name: 'Question' })).toContainText('You answered: Front Top')
  await expect(page.getByRole('article')).toContainText(/Large.*\$1\.50/)
})
