import type { WebContents } from 'electron'

/** A value as the DevTools protocol describes it. */
interface Remote {
  readonly value?: unknown
  readonly subtype?: string
  readonly description?: string
  readonly preview?: { readonly overflow: boolean; readonly properties: readonly { name: string; value?: string }[] }
}

function describe({ value, subtype, description, preview }: Remote): string {
  if (!preview || (subtype && subtype !== 'array')) return description ?? String(value)
  const members = preview.properties.map((it) => (subtype ? it.value : `${it.name}: ${it.value}`))
  const inside = [...members, ...(preview.overflow ? ['…'] : [])].join(', ')
  return subtype ? `[${inside}]` : `{${inside}}`
}

/** Gives each line of a page's console. Electron's own event would turn every object into "[object Object]". */
export function followConsole({ debugger: tools }: WebContents, note: (line: string) => void): void {
  tools.attach()
  tools.on('message', (_event, method, { type, args, exceptionDetails: thrown, entry }) => {
    if (method === 'Runtime.consoleAPICalled') {
      const text = (args as Remote[]).map(describe).join(' ')
      if (!text.includes('Electron Security Warning')) note(`[${type}] ${text}`)
    }
    if (method === 'Runtime.exceptionThrown') {
      const place = thrown.url && !thrown.stackTrace ? ` (${thrown.url}:${thrown.lineNumber + 1})` : ''
      note(`[error] ${thrown.text} ${thrown.exception ? describe(thrown.exception) : ''}${place}`)
    }
    // Failed requests are noted with more detail where they pass.
    if (method === 'Log.entryAdded' && entry.source !== 'network') note(`[${entry.level}] ${entry.text}`)
  })
  // They are answered only once there is a page.
  for (const domain of ['Runtime', 'Log'])
    tools
      .sendCommand(`${domain}.enable`)
      .catch((error: unknown) => note(`The console cannot be read: ${String(error)}`))
}
