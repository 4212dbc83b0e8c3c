import { runInNewContext } from 'node:vm'
import { attempt } from 'es-toolkit'
import { convert } from 'html-to-text'
import { messageOf } from '../../../shared/errors.ts'
import { asText } from '../../system/encoding.ts'
import type { Page } from './download.ts'

const conversionMs = 10_000
const clutter = ['nav', 'footer', 'svg', 'img', 'template', 'select', '[hidden]', '[role=navigation]']

/** A page's words with its links, or any other text as it is. Null for what is not text. */
export function readableText(page: Page): string | null {
  const text = /pdf/i.test(page.type) ? null : decodePage(page)
  if (text === null || !(page.type ? /html/i.test(page.type) : /^\s*<(!doctype )?html/i.test(text))) return text
  try {
    // Parsing takes time by the square of a page's depth, and only a script's limit can interrupt it.
    return runInNewContext('run()', { run: () => textOf(text, page.url) }, { timeout: conversionMs })
  } catch (cause) {
    throw new Error(`${page.url} could not be turned into text: ${messageOf(cause)}`, { cause })
  }
}

function textOf(html: string, url: string): string {
  const pathRewrite = (link: string): string => URL.parse(link, url)?.href ?? link
  return convert(html, {
    wordwrap: false,
    baseElements: { selectors: [/<main[\s>]/i.test(html) ? 'main' : 'body'] },
    limits: { maxDepth: 200 },
    selectors: [
      ...clutter.map((selector) => ({ selector, format: 'skip' })),
      ...['h1', 'h2', 'h3', 'h4', 'h5', 'h6'].map((selector) => ({ selector, options: { uppercase: false } })),
      { selector: 'a', options: { pathRewrite, hideLinkHrefIfSameAsText: true } },
      { selector: 'a[href^="#"]', format: 'inline' },
      { selector: 'tr', format: 'block', options: { leadingLineBreaks: 1, trailingLineBreaks: 1 } },
      ...['td', 'th'].map((selector) => ({ selector, format: 'inlineSurround', options: { suffix: ' | ' } })),
      ...['dt', 'dd'].map((selector) => ({ selector, format: 'block' })),
    ],
  }).trim()
}

function decodePage({ bytes, type }: Page): string | null {
  const file = asText(bytes)
  const label = /charset=["']?([\w-]+)/i.exec(`${type} ${/html/i.test(type) ? bytes.toString('latin1', 0, 1024) : ''}`)
  if (!file || !label || file.bom.length > 0) return file?.text ?? null
  // A browser, too, passes over a name that it does not know.
  return attempt(() => new TextDecoder(label[1]).decode(bytes))[1] ?? file.text
}
