import { readFile } from 'node:fs/promises'
import type axe from 'axe-core'
import type { Locator, Page } from 'playwright'
import { readAddress } from '../../electron/client/address.ts'
import { apiOver } from '../../electron/client/connection.ts'
import { connectOverHttp } from '../../electron/client/http.ts'
import { openHome } from '../../electron/system/home.ts'
import type { Api } from '../../shared/contract/index.ts'
import { shareOf } from './thorough.ts'
import { expect, type TestDesktop } from './window.ts'

declare global {
  interface Window {
    axe: typeof axe
  }
}

const axeScript = new URL(import.meta.resolve('axe-core/axe.min.js'))
const photographs = Boolean(process.env.PLEACH_PHOTOGRAPHS)

/** The open window's host, for setting a scene quickly. */
export function hostOf(desktop: TestDesktop): Api {
  return apiOver(async (call) => {
    const address = readAddress(openHome(desktop.env))
    if (!address) throw new Error('The window has no host.')
    return connectOverHttp(address)(call)
  })
}

/** For setting a scene before the window is shown its project. */
export async function startedHostOf(desktop: TestDesktop): Promise<Api> {
  await desktop.open()
  await expect.poll(() => readAddress(openHome(desktop.env))).not.toBeNull()
  return hostOf(desktop)
}

/** For a test whose model's commands should wait for approval. Call it before the first message. */
export function askAboutCommands(desktop: TestDesktop): Promise<void> {
  return desktop.write(openHome(desktop.env).settings, '{ "approve": "edits" }')
}

export function composerOf(page: Page): Locator {
  return page.getByRole('textbox', { name: 'Message' })
}

/** Opens the window on the project, and waits until it can take a message. */
export async function openProject(desktop: TestDesktop): Promise<Page> {
  const page = await desktop.open(desktop.directory)
  await expect(composerOf(page)).toBeVisible()
  return page
}

export async function send(page: Page, text: string): Promise<void> {
  await composerOf(page).fill(text)
  await composerOf(page).press('Enter')
}

export async function resize(desktop: TestDesktop, width: number, height: number): Promise<void> {
  await desktop.app.evaluate(({ BrowserWindow }, size) => BrowserWindow.getAllWindows()[0]!.setContentSize(...size), [
    width,
    height,
  ] as const)
  await expect.poll(() => desktop.page.evaluate(() => innerWidth)).toBe(width)
}

/** The page parses axe only once, since that takes longer than most of its runs. */
async function findViolations(page: Page, options: axe.RunOptions): Promise<axe.Result[]> {
  if (!(await page.evaluate(() => 'axe' in window))) await page.evaluate(await readFile(axeScript, 'utf8'))
  return page.evaluate(async (given) => {
    // What lies behind a modal dialog is hidden from assistive technology, and has its own screens.
    const modal = document.querySelector('#root[aria-hidden=true]') && { exclude: '#root' }
    const context: axe.ElementContext = modal ?? document
    const wanted: axe.RunOptions = { ...given, resultTypes: ['violations'] }
    const { violations } = await window.axe.run(context, wanted)
    return violations
  }, options)
}

/**
 * Fails on anything that axe rates serious or critical: in both themes, or in `npm test` in the one that the name
 * picks. With `PLEACH_PHOTOGRAPHS=1` it saves a screenshot of each.
 */
export async function inspectScreen(desktop: TestDesktop, name: string): Promise<void> {
  const { page } = desktop
  const themes = ['light', 'dark'] as const
  for (const [index, colorScheme] of (photographs ? themes : shareOf(themes, name.length)).entries()) {
    await page.emulateMedia({ colorScheme, reducedMotion: 'reduce' })
    await expect(page.locator('.state.loading, .markdown.plain')).toHaveCount(0)
    // The themes differ only in colour, so the other rules need not run twice.
    const options = index > 0 ? { runOnly: ['color-contrast', 'link-in-text-block'] } : {}
    const violations = await findViolations(page, options)
    if (photographs) await desktop.photograph(`${name}-${colorScheme}`)
    const serious = violations
      .filter(({ impact }) => impact === 'serious' || impact === 'critical')
      .flatMap(({ id, nodes }) => nodes.map((node) => `${id}: ${node.html.slice(0, 200)} ${node.failureSummary}`))
    expect(serious, `${name}, ${colorScheme}`).toEqual([])
  }
}
