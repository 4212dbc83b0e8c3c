import type { Provider } from '../../../shared/settings.ts'
import { maskSecrets } from '../secrets.ts'
import type { Connection } from './access.ts'
import { providers } from './catalog.ts'

/** A failed request, in terms that every provider shares. */
export interface Refusal {
  /** Null when no answer came, or it broke off. */
  readonly status: number | null
  readonly message: string
  readonly body: string
  readonly headers: Readonly<Record<string, string>>
  /** The system's error code, such as `ECONNREFUSED`. */
  readonly code: string | null
}

export type Failure =
  /** Worth a wait that all agents share. */
  | { readonly kind: 'busy'; readonly message: string; readonly reason: string; readonly waitMs: number | null }
  | { readonly kind: 'overflow'; readonly message: string; readonly window: number | null }
  | { readonly kind: 'passing' | 'unreachable' | 'final'; readonly message: string }

const overflow =
  /prompt is too long|context[_ ](length|window|size|limit)|exceeds the maximum number of tokens|request_too_large/i
const statedWindow = /(?:"n_ctx":\s*|maximum context length is |tokens > |tokens allowed \(|context size \()(\d+)/
// Most of these arrive as a 429, like a rate limit, but no wait cures them.
const noCredit = /insufficient_quota|credit[_ ]balance|billing_error/i
const spendLimit = /spend[_ ]limit|organization_usage_limit_exceeded|API usage limits/i
const dailyQuota = /"quotaId":\s*"[^"]*PerDay/
const overMinuteLimit = /request too large for .*tokens per min/i
const noTools = /does not support tools/
const unknownModel = /model_not_found|model\b.{0,100}(not found|does not exist)|(unknown|invalid) model/i
const noRoute = /^(ECONNREFUSED|ENOTFOUND|EAI_AGAIN|E(HOST|NET)UNREACH|UND_ERR_CONNECT_TIMEOUT)$|CERT|SSL|SIGNATURE/

/** Sorts a refusal by what to do about it, and words it with the way out. `model` is null for a listing. */
export function explain(refusal: Refusal, provider: Provider, connection: Connection, model: string | null): Failure {
  const { status, code } = refusal
  const { keyVariables, addressVariable } = providers[provider]
  const name = provider === 'compatible' ? 'The server' : providers[provider].name
  const all = `${refusal.message}\n${refusal.body}`
  const key = connection.apiKey && connection.apiKey.length > 5 ? [connection.apiKey] : []
  const said = `(${status ? `${status}: ` : ''}${maskSecrets(refusal.message, key).slice(0, 500).trim()})`
  const final = (message: string): Failure => ({ kind: 'final', message })

  if (status === null && noRoute.test(code ?? '')) {
    const way = `Check that it is running, and its address in Settings or ${addressVariable}.`
    return { kind: 'unreachable', message: `${name} cannot be reached at ${connection.baseUrl} (${code}). ${way}` }
  }
  if (status === 401 || /API_KEY_INVALID|API key not valid/.test(all)) {
    return final(`${name} refused the key ${said}. Replace it in Settings, or in ${keyVariables.join(' or ')}.`)
  }
  if (spendLimit.test(all)) {
    return final(`${name} says that the account has reached a spending limit ${said}. Raise it, or pick another model.`)
  }
  if (dailyQuota.test(all)) {
    return final(`${name} says that the day's quota is used up ${said}. Check the key's plan, or pick another model.`)
  }
  if (overMinuteLimit.test(all)) {
    const way = "Compact the conversation, and set the model's contextWindow below that limit."
    return final(`${name} says that this one request is over the key's limit for a minute ${said}. ${way}`)
  }
  if (noTools.test(all)) return final(`${name} says that "${model}" cannot call tools ${said}. Pick a model that can.`)
  if (status === 402 || noCredit.test(all)) {
    return final(`${name} says that the account is out of credit ${said}. Check its billing, or pick another model.`)
  }
  if (status === 429 || status === 503 || status === 529 || /overloaded/i.test(all)) {
    const reason = status === 429 ? `${name} is limiting requests.` : `${name} is overloaded.`
    const message = `${reason.slice(0, -1)} ${said}. Try again later, or pick another model.`
    return { kind: 'busy', message, reason, waitMs: requestedWait(refusal) }
  }
  if (status === 413 || overflow.test(all)) {
    const window = Number(statedWindow.exec(all)?.[1]) || null
    return { kind: 'overflow', message: `The conversation does not fit the model's context ${said}.`, window }
  }
  if (model !== null && (status === 404 || unknownModel.test(all))) {
    return final(
      `${name} has no model "${model}" at ${connection.baseUrl} ${said}. Pick one from its list in Settings.`,
    )
  }
  if (status === 403) return final(`${name} denied access ${said}. Check what the key is allowed to use.`)
  if (status === null) return { kind: 'passing', message: `${name} broke off its reply ${said}. Try again.` }
  if (status === 408 || status === 409 || status >= 500) {
    return { kind: 'passing', message: `${name} failed to answer ${said}. Try again later.` }
  }
  return final(`${name} rejected the request to ${connection.baseUrl} ${said}. Check the address and the model.`)
}

/** `Retry-After` holds seconds or a date; OpenAI adds milliseconds, and Google puts its delay in the body. */
function requestedWait({ headers, body }: Refusal): number | null {
  const after = headers['retry-after'] ?? /"retryDelay":\s*"([\d.]+)s"/.exec(body)?.[1] ?? ''
  const waits = [Number(headers['retry-after-ms']), Number(after || NaN) * 1000, Date.parse(after) - Date.now()]
  // A date in the past says only that the clocks differ.
  return waits.find((wait) => Number.isFinite(wait) && wait >= 0) ?? null
}

/** `fetch` reports "fetch failed", and keeps the system's code further down the chain of causes. */
export function systemCodeOf(error: unknown): string | null {
  if (!(error instanceof Error)) return null
  return systemCodeOf(error.cause) ?? ('code' in error && typeof error.code === 'string' ? error.code : null)
}
