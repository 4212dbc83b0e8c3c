import { pixel } from '../support/images.ts'
import { script, textOf } from '../support/model.ts'
import { composerOf, hostOf, openProject, send } from '../support/screens.ts'
import { expect, testInOwnWindow, test } from '../support/window.ts'
import { spawn, toastOf } from './graph-gestures.ts'

testInOwnWindow('the sample project’s steps go from a command to a merge with no model', async ({ desktop, model }) => {
  delete desktop.env.PLEACH_MODEL
  const page = await desktop.open()
  await page.getByRole('button', { name: 'Try the sample project' }).click()
  const steps = page.getByRole('region', { name: 'Steps to try' })
  await steps.getByRole('button', { name: 'Run a command' }).click()
  await expect(steps.getByRole('button', { name: 'Show its diff' })).toBeVisible()
  await expect(steps).toContainText('1 of 5')
  await page.getByRole('button', { name: 'modified garden.md' }).click()
  await page.getByRole('dialog').getByRole('button', { name: 'Close' }).click()
  await steps.getByRole('button', { name: 'Revert it' }).click()
  await expect(steps.getByRole('button', { name: 'Bring it back' })).toBeVisible()
  await expect(steps).toContainText('2 of 5')
  await toastOf(page, 'Reverted').getByRole('button', { name: 'Undo' }).click()
  await steps.getByRole('button', { name: 'Spawn red and blue' }).click()
  await expect(page.getByRole('button', { name: 'Merge both' })).toBeVisible()
  for (const name of ['Show the graph', 'Or merge from here']) await steps.getByRole('button', { name }).click()
  await page
    .getByRole('dialog')
    .getByRole('button', { name: /^Merge/ })
    .click()
  await steps.getByRole('button', { name: 'Finish' }).click()
  await expect(steps).toBeHidden()
  await expect(page.getByRole('article').last().getByRole('group', { name: 'Changed files' })).toHaveText(
    /north\.md.*south\.md/,
  )
  expect(model.requests).toEqual([])
})

test('a model’s text stays text: no HTML, no images, and links only to the web', async ({ desktop, model }) => {
  const page = await openProject(desktop)
  await send(
    page,
    script(
      `**bold** <b>raw</b> ![chart](${model.url}/chart.png) [file](file:///notes.txt) [web](${model.url}/page)\n\n<h1>block</h1>`,
    ),
  )
  const reply = page.locator('.markdown')
  await expect(reply.locator('strong')).toHaveText('bold')
  await expect(reply).toContainText('<b>raw</b>')
  await expect(reply).toContainText('<h1>block</h1>')
  await expect(reply.locator('b, h1, img')).toHaveCount(0)
  await expect(reply.getByRole('link')).toHaveText(['[image: chart]', 'web'])

  await desktop.app.evaluate(
    ({ shell }) =>
      void Object.assign(shell, { openExternal: async (opened: string) => Object.assign(shell, { opened }) }),
  )
  await reply.getByRole('link', { name: 'web' }).click()
  await expect.poll(() => desktop.app.evaluate(({ shell }) => Reflect.get(shell, 'opened'))).toBe(`${model.url}/page`)
})

test('messages queue behind a turn, Esc stops it and hands them back, and drafts and panes survive a restart', async ({
  desktop,
}) => {
  let page = await openProject(desktop)
  await send(page, String.raw`!printf 'starting\rstarted\r\n' && sleep 600`)
  await expect(page.getByRole('group', { name: 'Output' })).toHaveText('started')
  for (const text of ['first in line', 'second in line']) await send(page, text)
  const queue = page.getByRole('list', { name: 'Queued messages' }).getByRole('listitem')
  await expect(queue).toHaveText(['first in line', 'second in line'])
  await queue.first().getByRole('button', { name: 'Remove' }).click()

  await page.getByRole('button', { name: /^Approvals/ }).click()
  await page.keyboard.press('Escape')
  await expect(page.getByRole('menu')).toBeHidden()
  await expect(queue).toHaveText(['second in line'])
  await composerOf(page).press('Escape')
  await expect(page.getByText('Stopped', { exact: true })).toBeVisible()
  await expect(composerOf(page)).toHaveValue('second in line')

  await page.getByRole('separator', { name: 'Resize the sidebar' }).press('ArrowRight')
  await page.getByRole('button', { name: 'Details' }).click()
  const widthOfSidebar = async (): Promise<number> =>
    Math.round((await page.getByRole('navigation').boundingBox())!.width)
  const width = await widthOfSidebar()
  expect(width).toBeGreaterThan(260)
  await desktop.quit()
  page = await desktop.open()
  await expect(composerOf(page)).toHaveValue('second in line')
  await expect(page.getByRole('region', { name: 'Details' })).toBeVisible()
  expect(await widthOfSidebar()).toBe(width)
})

test('a mentioned file and an attached image reach the model, and the meter can compact them', async ({
  desktop,
  model,
}) => {
  await desktop.write('docs/planting plan.md', 'limes along the wall\n')
  const page = await openProject(desktop)
  await composerOf(page).pressSequentially('Read @plan')
  await expect(page.getByRole('option', { name: 'docs/planting plan.md' })).toBeVisible()
  await page.keyboard.press('Tab')
  await expect(composerOf(page)).toHaveValue('Read @"docs/planting plan.md" ')

  const files = page.locator('input[type=file]')
  await files.setInputFiles({ name: 'notes.pdf', mimeType: 'application/pdf', buffer: Buffer.from('%PDF') })
  await expect(page.getByText('Cannot attach notes.pdf')).toBeVisible()
  await files.setInputFiles({ name: 'dot.png', mimeType: 'image/png', buffer: Buffer.from(pixel.base64, 'base64') })
  await expect(page.getByRole('list', { name: 'Attachments' })).toBeVisible()
  await page.getByRole('button', { name: 'Send' }).click()
  await expect(page.getByText('Done.')).toBeVisible()
  await expect(page.getByRole('log').getByRole('img', { name: 'Attachment 1' })).toBeVisible()
  expect(JSON.stringify(model.requests[0])).toContain(pixel.base64)
  expect(JSON.stringify(model.requests[0])).toContain('limes along the wall')

  await page.getByRole('button', { name: 'More actions' }).click()
  await page.getByRole('menuitem', { name: 'Pin' }).click()
  await expect(page.getByText('Pinned')).toBeVisible()
  await page.getByRole('button', { name: /^Context \d+% full/ }).click()
  await expect(page.getByRole('dialog')).toContainText(/This session.*tokens/)
  await page.getByRole('button', { name: 'Compact now' }).click()
  await expect(page.getByRole('button', { name: /^The summary/ })).toBeVisible()
})

test('Revert, Redo, Edit and Fork act on the files and the conversation', async ({ desktop, model }) => {
  await desktop.write('.gitignore', 'dist/\n')
  await desktop.repo()
  const page = await openProject(desktop)
  await send(page, '!echo a > a.txt && mkdir dist && echo built > dist/app.js')
  const first = page.getByRole('article').first()
  await expect(first.getByRole('button', { name: /not covered/ })).toContainText('dist')
  await first.getByRole('button', { name: 'Revert', exact: true }).click()
  await expect(first.getByText('Reverted')).toBeVisible()
  expect(await desktop.exists('a.txt')).toBe(false)
  await first.getByRole('button', { name: 'Redo' }).click()
  await expect(first.getByText('Reverted')).toBeHidden()
  expect(await desktop.read('a.txt')).toBe('a\n')

  const mistake = script(['write', { path: 'mistake.txt', content: 'oops' }])
  await send(page, mistake)
  await expect(page.getByRole('button', { name: 'added mistake.txt' })).toBeVisible()
  await page.getByRole('article').last().getByRole('button', { name: 'Edit message' }).click()
  await page.getByRole('dialog').getByRole('button', { name: 'Rewind' }).click()
  await expect(composerOf(page)).toHaveValue(mistake)
  await expect(page.getByRole('log').getByText(mistake, { exact: true })).toBeHidden()
  expect(await desktop.exists('mistake.txt')).toBe(false)
  await send(page, 'A better idea')
  const better = page.getByRole('article', { name: 'A better idea' })
  await expect(better).toContainText('Done.')
  expect(model.requests.at(-1)!.messages.map(textOf).join()).not.toContain('oops')

  const asked = model.requests.length
  await better.getByRole('button', { name: 'Retry' }).click()
  await page.getByRole('dialog').getByRole('button', { name: 'Rewind' }).click()
  await expect.poll(() => model.requests.length).toBe(asked + 1)
  await expect(better).toContainText('Done.')
  await expect(composerOf(page)).toBeFocused()
  await expect(page.getByRole('article', { name: /^Rewound/ })).toHaveCount(2)
  await expect(page.getByRole('article', { name: /^Rewound/ }).getByRole('button', { name: 'Retry' })).toHaveCount(0)

  await first.getByRole('button', { name: 'More actions' }).click()
  await page.getByRole('menuitem', { name: 'Fork from here' }).click()
  await expect(page.getByRole('button', { name: 'Back to main' })).toBeVisible()
  await expect(page.getByRole('article')).toHaveCount(1)
  await page.getByRole('button', { name: /^Branch:/ }).click()
  await page.getByRole('menuitem', { name: /^main/ }).click()
  await expect(better).toBeVisible()
  await expect(page.getByRole('button', { name: /^Branch:/ })).toBeFocused()
  await page.keyboard.type('Go on')
  await expect(composerOf(page)).toHaveValue('Go on')
})

test('Best of N starts its attempts, and a process left running can be stopped', async ({ desktop }) => {
  await desktop.repo()
  const page = await openProject(desktop)
  await send(page, '!sleep 600 &')
  await page.getByRole('button', { name: '1 background process' }).click()
  await page.getByRole('dialog').getByRole('button', { name: 'Stop' }).click()
  await expect(page.getByRole('button', { name: '1 background process' })).toBeHidden()

  await composerOf(page).fill('!echo try > try.txt')
  await page.getByRole('button', { name: 'Add', exact: true }).click()
  await page.getByRole('menuitem', { name: 'Best of N' }).click()
  await page.getByRole('button', { name: 'Add an attempt' }).click()
  await page.getByRole('button', { name: 'Start 3 attempts' }).click()
  await expect(
    page.getByRole('article', { name: /^Sub-agent/ }).getByRole('button', { name: 'added try.txt' }),
  ).toHaveCount(3)
  await expect(page.getByRole('button', { name: 'Compare attempts' })).toBeVisible()
  await expect(composerOf(page)).toHaveValue('')
})

test('a long chat renders only what is near the view, follows its end, and search jumps to an old turn', async ({
  desktop,
}) => {
  const page = await openProject(desktop)
  const api = hostOf(desktop)
  const { branch } = await api.sessions.locate({ directory: desktop.directory })
  for (let turn = 1; turn <= 50; turn++) {
    await api.turns.wait(
      await api.turns.send({ branchId: branch.id, prompt: `!echo ${turn === 3 ? '椿の剪定' : `turn-${turn}`}` }),
    )
  }
  const turnOf = (text: string) => page.getByRole('article', { name: new RegExp(`${text}$`) })
  await expect(turnOf('turn-50')).toBeInViewport()
  await page.reload()
  await expect(turnOf('turn-50')).toBeInViewport()
  expect(await page.getByRole('article').count()).toBeLessThan(25)

  await page.getByRole('log').hover()
  await expect(async () => {
    await page.mouse.wheel(0, -1500)
    await expect(turnOf('turn-1')).toBeInViewport({ timeout: 300 })
  }).toPass({ timeout: 30_000 })
  await send(page, '!echo newest')
  await expect(turnOf('newest')).toBeInViewport()

  await page.keyboard.press('ControlOrMeta+n')
  await expect(page.getByText('What should change')).toBeVisible()
  await page.keyboard.press('ControlOrMeta+Shift+F')
  await page.keyboard.insertText('椿の剪定')
  await page.getByRole('option').click()
  await expect(turnOf('椿の剪定')).toBeInViewport()
  await page.getByRole('button', { name: 'Go to the latest' }).click()
  await expect(turnOf('newest')).toBeInViewport()
  await expect(page.getByRole('button', { name: 'Go to the latest' })).toBeHidden()

  await page.getByRole('log').hover()
  await page.mouse.wheel(0, -1500)
  await expect(turnOf('newest')).not.toBeInViewport()
  await spawn(page, 'late', '!echo late')
  await expect(page.getByRole('article', { name: 'Sub-agent late' })).toBeInViewport()
})
