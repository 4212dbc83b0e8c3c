import type { Provider } from '../../../shared/settings.ts'
import { maskSecrets } from '../secrets.ts'
import type { Connection } from './access.ts'
import { providers } from './catalog.ts'

/** A failed request, in terms that every provider shares. */
export interface Refusal {
  readonly message: string
  /** Missing when no answer came, or it broke off. */
  readonly status?: number
  readonly body?: string
  readonly headers?: Readonly<Record<string, string>>
  /** The system's error code, such as `ECONNREFUSED`. */
  readonly code?: string
  /** The message that came with that code. */
  readonly cause?: string
}

export type Failure =
  /** Worth a wait that all agents share. */
  | { readonly kind: 'busy'; readonly message: string; readonly reason: string; readonly waitMs: number | null }
  | { readonly kind: 'overflow'; readonly message: string; readonly window: number | null }
  /** `rejected` is a request that the provider finds fault with, which a plainer one may cure. */
  | { readonly kind: 'passing' | 'unreachable' | 'rejected' | 'final'; readonly message: string }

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
const noRoute = /^(ECONNREFUSED|ENOTFOUND|EAI_AGAIN|E(HOST|NET)UNREACH|UND_ERR_CONNECT_TIMEOUT)$|SSL/
const badCertificate = /CERT|UNABLE_TO_VERIFY|UNABLE_TO_GET_ISSUER|INVALID_CA/

/** Sorts a refusal by what to do about it, and words it with the way out. `model` is null for a listing. */
export function explain(refusal: Refusal, provider: Provider, connection: Connection, model: string | null): Failure {
  const { status, code = '', cause = '', body = '' } = refusal
  const { baseUrl, apiKey, network } = connection
  const { keyVariables, addressVariable } = providers[provider]
  const name = provider === 'compatible' ? 'The server' : providers[provider].name
  const all = `${refusal.message}\n${body}`
  const key = apiKey && apiKey.length > 5 ? [apiKey] : []
  const said = `(${status ? `${status}: ` : ''}${maskSecrets(refusal.message, key).slice(0, 500).trim()})`
  const worded = (what: string, way: string): string => `${name} ${what} ${said}. ${way}`
  const final = (what: string, way: string): Failure => ({ kind: 'final', message: worded(what, way) })
  const orAnother = 'or pick another model.'

  const proxy = network.proxy && URL.parse(network.proxy)?.host
  if (!status && badCertificate.test(code)) {
    const way = /EXPIRED|NOT_YET|ALTNAME/.test(code)
      ? "Check the address and this computer's clock."
      : "If your network signs its own, add its authority to the system's certificates, or set NODE_EXTRA_CA_CERTS to a PEM file that holds it."
    return { kind: 'final', message: `The certificate of ${baseUrl} is not trusted (${cause || code}). ${way}` }
  }
  const proxyStatus = status === 407 ? status : /^Proxy response \((\d+)/.exec(cause)?.[1]
  if (proxy && proxyStatus) {
    const way = 'Check its address, user name and password in HTTPS_PROXY, or add the host to NO_PROXY.'
    return { kind: 'unreachable', message: `The proxy ${proxy} refused to reach ${baseUrl} (${proxyStatus}). ${way}` }
  }
  if (!status && noRoute.test(code)) {
    const orProxy = proxy ? ` Check the proxy ${proxy} too.` : ''
    const way = `Check that it is running, and its address in Settings or ${addressVariable}.${orProxy}`
    return { kind: 'unreachable', message: `${name} cannot be reached at ${baseUrl} (${code}). ${way}` }
  }
  if (status === 401 || /API_KEY_INVALID|API key not valid/.test(all)) {
    return final('refused the key', `Replace it in Settings, or in ${keyVariables.join(' or ')}.`)
  }
  if (spendLimit.test(all)) return final('says that the account has reached a spending limit', `Raise it, ${orAnother}`)
  if (dailyQuota.test(all)) return final("says that the day's quota is used up", `Check the key's plan, ${orAnother}`)
  if (overMinuteLimit.test(all)) {
    const way = "Compact the conversation, and set the model's contextWindow below that limit."
    return final("says that this one request is over the key's limit for a minute", way)
  }
  if (noTools.test(all)) return final(`says that "${model}" cannot call tools`, 'Pick a model that can.')
  if (status === 402 || noCredit.test(all)) {
    return final('says that the account is out of credit', `Check its billing, ${orAnother}`)
  }
  if (status === 429 || status === 503 || status === 529 || /overloaded/i.test(all)) {
    const what = status === 429 ? 'is limiting requests' : 'is overloaded'
    const message = worded(what, `Try again later, ${orAnother}`)
    return { kind: 'busy', message, reason: `${name} ${what}.`, waitMs: requestedWait(refusal) }
  }
  if (status === 413 || overflow.test(all)) {
    const window = Number(statedWindow.exec(all)?.[1]) || null
    return { kind: 'overflow', message: `The conversation does not fit the model's context ${said}.`, window }
  }
  if (model !== null && (status === 404 || unknownModel.test(all))) {
    return final(`has no model "${model}" at ${baseUrl}`, 'Pick one from its list in Settings.')
  }
  if (status === 403) return final('denied access', 'Check what the key is allowed to use.')
  if (!status) return { kind: 'passing', message: worded('broke off its reply', 'Try again.') }
  if (status === 408 || status === 409 || status >= 500) {
    return { kind: 'passing', message: worded('failed to answer', 'Try again later.') }
  }
  const way = model === null ? '' : ' If it is the conversation that is refused, compact it or rewind.'
  const message = worded(`rejected the request to ${baseUrl}`, `Check the address and the model.${way}`)
  return { kind: 'rejected', message }
}

/** `Retry-After` holds seconds or a date; OpenAI adds milliseconds, and Google puts its delay in the body. */
function requestedWait({ headers = {}, body = '' }: Refusal): number | null {
  const after = headers['retry-after'] ?? /"retryDelay":\s*"([\d.]+)s"/.exec(body)?.[1] ?? ''
  const waits = [Number(headers['retry-after-ms']), Number(after || NaN) * 1000, Date.parse(after) - Date.now()]
  // A date in the past says only that the clocks differ.
  return waits.find((wait) => Number.isFinite(wait) && wait >= 0) ?? null
}

/** `fetch` reports "fetch failed", and keeps the system's code further down the chain of causes. */
export function rootCauseOf(error: unknown): Pick<Refusal, 'code' | 'cause'> | null {
  if (!(error instanceof Error)) return null
  const own = 'code' in error && typeof error.code === 'string' ? { code: error.code, cause: error.message } : null
  return rootCauseOf(error.cause) ?? own
}
