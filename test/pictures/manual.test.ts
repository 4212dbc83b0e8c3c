// Takes the manual's pictures from the real window: `npm run pictures`.
import { mkdirSync } from 'node:fs'
import { mkdir, writeFile } from 'node:fs/promises'
import { join } from 'node:path'
import type { Locator } from 'playwright'
import { chooseFromMenu, commitCard, dragToMerge, holdOver, showView } from '../e2e/graph-gestures.ts'
import { openHistory, openScene, turnOf } from '../e2e/scene.ts'
import { openShop } from '../e2e/shop.ts'
import { hostOf, openProject, resize, send } from '../support/screens.ts'
import { prompts, setUpShop } from '../support/shop.ts'
import { checkout, expect, testInOwnWindow as test, type TestDesktop } from '../support/window.ts'

const pictures = join(checkout, 'docs', 'pictures')

test.beforeEach(({ desktop }) => {
  desktop.directory = join(desktop.root, 'shop')
  mkdirSync(desktop.directory)
})

/** Saves the window, or one part of it. It goes through DevTools because Playwright writes no WebP. */
async function takePicture({ page, root }: TestDesktop, name: string, part?: Locator): Promise<void> {
  await page.emulateMedia({ colorScheme: 'light', reducedMotion: 'reduce' })
  await expect(page.locator('.state.loading, .markdown.plain')).toHaveCount(0)
  await expect(page.getByText('Trying its merges…')).toHaveCount(0)
  await expect(page.locator('body')).not.toContainText(root)
  const box = await part?.boundingBox()
  const devTools = await page.context().newCDPSession(page)
  const { data } = await devTools.send('Page.captureScreenshot', {
    format: 'webp',
    quality: 75,
    ...(box && { clip: { ...box, scale: 1 } }),
  })
  await mkdir(pictures, { recursive: true })
  await writeFile(join(pictures, `${name}.webp`), data, 'base64')
}

/** Syntax colours come from a worker, after the text. */
async function awaitColours(code: Locator): Promise<void> {
  await expect(code.locator('span[style]', { hasText: /return|export/ }).first()).toBeVisible()
}

async function setCheckCommand(desktop: TestDesktop, checkCommand = 'node check.js'): Promise<void> {
  const api = hostOf(desktop)
  const { project } = await api.projects.open({ directory: desktop.directory })
  await api.projects.saveSettings({ projectId: project.id, settings: { checkCommand } })
}

test('the first screen', async ({ desktop }) => {
  delete desktop.env.PLEACH_MODEL
  const page = await desktop.open()
  await resize(desktop, 900, 600)
  await expect(page.getByRole('button', { name: 'Try the sample project' })).toBeVisible()
  await takePicture(desktop, 'welcome')
})

test('a turn', async ({ desktop }) => {
  await setUpShop(desktop)
  const page = await openProject(desktop)
  await resize(desktop, 1080, 780)
  await send(page, prompts.fix)
  await expect(page.getByRole('button', { name: 'Revert', exact: true })).toBeVisible()
  await awaitColours(page.getByRole('article'))
  await takePicture(desktop, 'turn')
})

test('a revert, clean and with a conflict', async ({ desktop, model }) => {
  const path = 'src/shipping.ts'
  const rates = (freeFrom: number, express: number): string =>
    `/** Orders from this amount ship for free. */\nexport const freeFrom = ${freeFrom}\n\nexport const standard = 4.9\nexport const express = ${express}\n`
  const [lower, raise] = ['Ship for free from 30', 'Raise express to 12.90']
  model.answer(lower, ['edit', { path, old: '= 50', new: '= 30' }], 'Orders from 30 now ship for free.')
  model.answer(raise, ['edit', { path, old: '9.9', new: '12.9' }], 'Express now costs 12.90.')
  await desktop.write(path, rates(50, 9.9))
  await desktop.repo()
  const { page, run } = await openScene(desktop)
  await resize(desktop, 1200, 620)
  await run(lower)
  await run(raise)

  await openHistory(page)
  await turnOf(page, lower).getByRole('button', { name: 'Revert', exact: true }).click()
  await expect(turnOf(page, lower).getByRole('button', { name: 'Redo' })).toBeVisible()
  await takePicture(desktop, 'revert')

  await page.locator('[data-sonner-toast] [data-close-button]').click()
  await expect(page.locator('[data-sonner-toast]')).toBeHidden()
  await desktop.write(path, rates(50, 14.9))
  await resize(desktop, 1080, 600)
  await turnOf(page, raise).getByRole('button', { name: 'Revert', exact: true }).click()
  await awaitColours(page.locator('.hunk'))
  await takePicture(desktop, 'revert-conflict', page.getByRole('dialog'))
})

test('sub-agents, the graph, a merge and a review', async ({ desktop, model }) => {
  const page = await openShop(desktop, model)
  const dialog = page.getByRole('dialog')
  await setCheckCommand(desktop, 'git diff --check')
  await resize(desktop, 1080, 780)
  await expect(page.getByText('Will conflict with main')).toBeVisible()
  await takePicture(desktop, 'sub-agents')

  await page.keyboard.press('ControlOrMeta+b')
  await resize(desktop, 1500, 620)
  await showView(page, 'Both')
  await expect(await holdOver(page, 'shipping', 'main')).toContainText('Clean')
  await takePicture(desktop, 'graph')
  await page.keyboard.press('Escape')
  await page.mouse.up()

  await showView(page, 'Graph')
  await dragToMerge(page, 'rounding', 'main', '1 conflict')
  await resize(desktop, 1200, 660)
  await awaitColours(dialog.locator('.hunk'))
  await takePicture(desktop, 'merge', dialog)
  await dialog.getByRole('button', { name: 'Cancel' }).click()

  await chooseFromMenu(commitCard(page, 'Count quantities'), 'Show diff')
  await dialog
    .locator('[data-column-number="10"]')
    .last()
    .click({ position: { x: 6, y: 10 } })
  await dialog.getByRole('textbox', { name: 'Comment' }).fill('What if the quantity is negative?')
  await awaitColours(dialog.locator('[data-line]'))
  await takePicture(desktop, 'review', dialog)
})

test('the forecast and bisect', async ({ desktop, model }) => {
  await desktop.write('cart.js', 'exports.total = (prices) => prices.reduce((sum, price) => sum + price, 0)\n')
  const check = "for (const name of require('fs').readdirSync('pages')) require(`./pages/${name}`)"
  await desktop.write(
    'check.js',
    `try {\n  ${check}\n} catch (error) {\n  console.log(String(error))\n  process.exit(1)\n}\n`,
  )
  await desktop.write('pages/home.js', "require('../cart.js')\n")
  await desktop.repo()
  const { page, api, mainId: branchId } = await openScene(desktop)
  await setCheckCommand(desktop)
  await resize(desktop, 900, 620)
  const tasks = { rename: 'Rename total to sum', receipt: 'Add a receipt page' }
  model.answer(tasks.rename, ['edit', { path: 'cart.js', old: 'total', new: 'sum' }], 'It is `sum` now.')
  const receipt = { path: 'pages/receipt.js', content: "const cart = require('../cart.js')\ncart.total([1, 2])\n" }
  model.answer(tasks.receipt, ['write', receipt], 'The receipt shows the total.')
  for (const [label, prompt] of Object.entries(tasks))
    await api.turns.wait(await api.turns.spawn({ branchId, label, prompt, approve: 'all' }))
  await expect(page.getByText('each pass, and fail together')).toHaveCount(2)
  await takePicture(desktop, 'forecast', page.locator('.sub-agents'))

  await api.operations.merge({ into: branchId, branches: ['receipt'] })
  model.answer('Add a README', ['write', { path: 'README.md', content: '# Shop\n' }], 'Added.')
  for (const prompt of [tasks.rename, 'Add a README'])
    await api.turns.wait(await api.turns.send({ branchId, prompt, approve: 'all' }))
  await resize(desktop, 900, 440)
  await page.getByRole('button', { name: 'Run the check' }).click()
  await page.getByRole('button', { name: 'Which turn broke this?' }).click()
  await expect(page.getByLabel('Its prompt')).toHaveText(tasks.rename)
  await takePicture(desktop, 'bisect', page.getByRole('dialog'))

  await page.getByRole('button', { name: 'Revert this turn' }).click()
  await page.locator('[data-sonner-toast] [data-close-button]').click()
  await api.branches.check({ branchId })
  await page.keyboard.press('ControlOrMeta+b')
  await resize(desktop, 900, 700)
  await showView(page, 'Graph')
  await expect(commitCard(page, /README.*Check failed/)).toBeVisible()
  await expect(page.locator('[data-sonner-toast]')).toBeHidden()
  await takePicture(desktop, 'checks')
})

test('the preview', async ({ desktop, model }) => {
  const rows = ['Mug <b>$12.00</b>', 'Teapot <b>$34.00</b>', 'Green tea <b>$7.50</b>'].map((row) => `<p>${row}</p>`)
  const style = `body { margin: 24px; font: 15px sans-serif; background: #fdfaf3; color: #222 }
    p { display: flex; justify-content: space-between }
    button { width: 100%; padding: 10px; border: 0; border-radius: 6px; background: #c2410c; color: white }`
  await desktop.write('index.html', `<style>${style}</style><h1>Your cart</h1>${rows.join('')}<button>Pay</button>`)
  await desktop.write(
    'server.js',
    `const port = process.env.PLEACH_PORT
    require('http')
      .createServer((_, response) => response.setHeader('content-type', 'text/html').end(require('fs').readFileSync('index.html')))
      .listen(port, '127.0.0.1', () => console.log('Ready at http://localhost:' + port))`,
  )
  await desktop.repo()
  const { page, api, run, spawn } = await openScene(desktop)
  await setCheckCommand(desktop, 'git diff --check')
  const serve = ['shell', { command: 'node server.js &' }] as const
  const [look, darken] = ['Start the server, and check the cart at a phone’s width', 'Try a dark theme']
  model.answer(look, serve, ['screenshot', { width: 360, height: 280 }, 3000], 'The cart fits, and nothing overflows.')
  const dark = { path: 'index.html', old: '#fdfaf3; color: #222', new: '#1c1917; color: #eee' }
  model.answer(darken, ['edit', dark], serve, 'The cart is dark now.')
  await run(look)
  await spawn('dark', darken)
  await expect.poll(() => api.processes.list()).toHaveLength(2)

  await page.keyboard.press('ControlOrMeta+b')
  await resize(desktop, 1240, 720)
  await page.getByRole('button', { name: /^Dev server/ }).click()
  await page.getByRole('button', { name: 'Show another branch beside it' }).click()
  await page.getByRole('menuitem', { name: 'dark' }).click()
  for (const log of await page.getByRole('button', { name: 'Log', exact: true }).all()) await log.click()
  await expect(page.getByRole('group', { name: 'Log' })).toContainText(['Ready', 'Ready'])
  const loaded = (): Promise<number> =>
    desktop.app.evaluate(
      ({ webContents }) =>
        webContents.getAllWebContents().filter((each) => each.getType() === 'webview' && !each.isLoading()).length,
    )
  await expect.poll(loaded).toBe(2)
  await expect(page.getByRole('button', { name: 'Check passed' }).first()).toBeVisible()
  await takePicture(desktop, 'preview')
})

test('Best of N', async ({ desktop, model }) => {
  const path = 'price.js'
  const prompt = 'Show prices with two decimals'
  await desktop.write(path, "exports.price = (amount) => '$' + amount\n")
  const check = "const got = require('./price.js').price(1200)\nconsole.log('Wanted $1,200.00, got', got)\n"
  await desktop.write('check.js', `${check}process.exitCode = got === '$1,200.00' ? 0 : 1\n`)
  await desktop.repo()
  const { page, api, mainId: branchId } = await openScene(desktop)
  await setCheckCommand(desktop)
  await resize(desktop, 1200, 660)

  // One at a time, so that the model can give each attempt an answer of its own.
  await api.settings.set({ path: ['subAgents', 'parallel'], value: 1 })
  await api.settings.set({ path: ['approve'], value: 'ask' })
  const answers = [
    ["'$' + amount.toFixed(2)", 'Prices now go through `toFixed`.'],
    [
      "\n  amount.toLocaleString('en-US', {\n    style: 'currency',\n    currency: 'USD',\n  })",
      'Prices now use the currency format.',
    ],
  ] as const
  const answer = ([code, reply]: (typeof answers)[number]): void =>
    model.answer(prompt, ['edit', { path, old: "'$' + amount", new: code }], reply)
  answer(answers[0])
  const attempts = await api.turns.bestOf({ branchId, prompt, attempts: [{}, {}] })
  for (const [index, attempt] of attempts.entries()) {
    answer(answers[index]!)
    await page.getByRole('button', { name: 'Allow', exact: true }).click()
    await api.turns.wait(attempt)
  }

  await page.getByRole('button', { name: 'Compare attempts' }).click()
  const dialog = page.getByRole('dialog')
  await expect(dialog.getByText(/^(Passed|Failed)$/)).toHaveText(['Failed', 'Passed'])
  await takePicture(desktop, 'best-of', dialog)
})

test('Ship', async ({ desktop }) => {
  await desktop.write('src/cart.ts', 'export {}\n')
  await desktop.repo()
  await desktop.git('init', '-q', '--bare', '../origin.git')
  await desktop.git('remote', 'add', 'origin', '../origin.git')
  await desktop.git('push', '-q', 'origin', 'main')
  const { directory } = await desktop.pleach('worktree', 'create', '--name', 'coupons')
  await desktop.write(join(directory, 'src/coupons.ts'), 'export {}\n')
  await desktop.git('-C', directory, 'add', '-A')
  await desktop.git('-C', directory, 'commit', '-qm', 'Add discount codes')
  await desktop.git('commit', '-q', '--allow-empty', '-m', 'Add the Swiss VAT rate')
  await desktop.write(join(directory, 'src/cart.ts'), "import './coupons.ts'\n")
  await desktop.write(join(directory, 'test/coupons.test.ts'), 'export {}\n')

  const page = await desktop.open(directory)
  await resize(desktop, 1080, 780)
  await page.getByRole('button', { name: 'Ship', exact: true }).click()
  await page.getByLabel('Commit message').fill('Apply discount codes before tax')
  await takePicture(desktop, 'ship', page.getByRole('dialog'))
})
