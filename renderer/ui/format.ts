import type { Usage } from '../../shared/messages.ts'

const compact = new Intl.NumberFormat('en', { notation: 'compact', maximumFractionDigits: 1 })

export function formatCount(count: number): string {
  return compact.format(count)
}

export function plural(count: number, noun: string, nouns = `${noun}s`): string {
  return `${count.toLocaleString('en')} ${count === 1 ? noun : nouns}`
}

export function formatBytes(bytes: number): string {
  const units = ['B', 'kB', 'MB', 'GB', 'TB']
  const power = Math.min(Math.floor(Math.log10(Math.max(bytes, 1)) / 3), units.length - 1)
  return `${Number((bytes / 1000 ** power).toFixed(1))} ${units[power]}`
}

function formatDollars(dollars: number): string {
  if (dollars > 0 && dollars < 0.001) return '<$0.001'
  return `$${dollars.toFixed(dollars > 0 && dollars < 0.1 ? 3 : 2)}`
}

/** Tokens, and money where the price is known. Empty when no model was used. */
export function formatUsage({ inputTokens, outputTokens, dollars }: Usage): string {
  if (inputTokens + outputTokens === 0) return dollars ? formatDollars(dollars) : ''
  const tokens = `${formatCount(inputTokens + outputTokens)} tokens`
  return dollars === null ? tokens : `${tokens} · ${formatDollars(dollars)}`
}

/** A short age, such as `now`, `5m` or `3d`. */
export function formatAge(time: number, now = Date.now()): string {
  const minutes = Math.floor((now - time) / 60_000)
  if (minutes < 1) return 'now'
  if (minutes < 60) return `${minutes}m`
  return minutes < 24 * 60 ? `${Math.floor(minutes / 60)}h` : `${Math.floor(minutes / (24 * 60))}d`
}
