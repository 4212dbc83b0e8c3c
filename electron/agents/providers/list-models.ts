import { attempt } from 'es-toolkit'
import { z } from 'zod'
import { messageOf, PleachError } from '../../../shared/errors.ts'
import type { Provider } from '../../../shared/settings.ts'
import type { Connection } from './access.ts'
import { explain, rootCauseOf, type Refusal } from './failures.ts'
import { fetchFor } from './network.ts'

// Ollama answers with a null list when it has no models.
const OpenAiListing = z
  .object({ data: z.array(z.object({ id: z.string() })).nullable() })
  .transform(({ data }) => (data ?? []).map(({ id }) => id))
const GoogleListing = z
  .object({
    models: z.array(z.object({ name: z.string(), supportedGenerationMethods: z.array(z.string()).default([]) })),
  })
  .transform(({ models }) => models.filter((model) => model.supportedGenerationMethods.includes('generateContent')))
  .transform((models) => models.map(({ name }) => name.replace(/^models\//, '')))
const ErrorBody = z.object({ error: z.object({ message: z.string() }) })

const notForChat = /embed|whisper|tts|dall-e|image|audio|realtime|transcribe|moderation|sora|davinci|babbage/

/** The provider's chat models, as `provider/model`. */
export async function listModels(provider: Provider, connection: Connection): Promise<string[]> {
  const query = provider === 'anthropic' ? '?limit=1000' : provider === 'google' ? '?pageSize=1000' : ''
  const failure = (refusal: Refusal): PleachError =>
    new PleachError('ProviderError', explain(refusal, provider, connection, null).message)
  const request = { headers: headersFor(provider, connection.apiKey), signal: AbortSignal.timeout(15_000) }
  const fetch = await fetchFor(connection)
  const { status, body } = await fetch(`${connection.baseUrl}/models${query}`, request)
    .then(async (response) => ({ status: response.status, body: await response.text() }))
    .catch((error: unknown) => {
      throw failure({ message: messageOf(error), ...rootCauseOf(error) })
    })
  // A wrong address often answers with a web page.
  const [, json] = attempt((): unknown => JSON.parse(body))
  if (status !== 200) throw failure({ status, body, message: ErrorBody.safeParse(json).data?.error.message ?? body })
  const names = (provider === 'google' ? GoogleListing : OpenAiListing).safeParse(json).data
  if (!names) throw failure({ status, message: 'its answer is not a list of models' })
  return names
    .filter((name) => !((provider === 'openai' || provider === 'google') && notForChat.test(name)))
    .map((name) => `${provider}/${name}`)
}

function headersFor(provider: Provider, key: string | null): Record<string, string> {
  if (key === null) return {}
  if (provider === 'anthropic') return { 'x-api-key': key, 'anthropic-version': '2023-06-01' }
  return provider === 'google' ? { 'x-goog-api-key': key } : { authorization: `Bearer ${key}` }
}
