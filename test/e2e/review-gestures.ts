import type { Locator, Page } from 'playwright'
import type { TestDesktop } from '../support/window.ts'

export const source = (first: string, last: string): string =>
  [
    `const first = '${first}'`,
    ...Array.from({ length: 28 }, (_, line) => `// line ${line + 2}`),
    `const last = '${last}'\n`,
  ].join('\n')

/** A turn that copies `files` into the project. */
export async function turnWriting(
  desktop: TestDesktop,
  name: string,
  files: Record<string, string | Uint8Array>,
): Promise<void> {
  for (const [path, content] of Object.entries(files)) await desktop.write(`../${name}/${path}`, content)
  await desktop.pleach('exec', '--', 'cp', '-R', `../${name}/.`, '.')
}

export async function review(page: Page, scope: 'Last turn' | 'Branch' | 'Uncommitted'): Promise<Locator> {
  const details = page.getByRole('region', { name: 'Details' })
  const toggle = page.getByRole('button', { name: 'Details', exact: true })
  if ((await toggle.getAttribute('aria-pressed')) === 'false') await toggle.click()
  await details.getByRole('tab', { name: 'Changes' }).click()
  await details.getByRole('radio', { name: scope }).click()
  await details.getByRole('button', { name: 'Review' }).click()
  return page.getByRole('dialog')
}
