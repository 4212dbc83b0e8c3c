/**
 * What one server or account refuses and another takes, each with the words in which it is refused. No catalogue has
 * these: they depend on the key, or on a gateway. The first that matches is tried.
 */
export const quirkSigns = {
  // OpenAI, to an organisation that is not verified.
  'no-summary': /reasoning[. ]summar/i,
  'no-stream': /verified to stream/i,
  // Gateways that lag behind the API they offer.
  'no-binding': /block_binding|thinking-binding-controls/,
  'no-cache-key': /prompt_cache_key/,
  'no-usage': /stream_options/,
  'short-replies': /maximum allowed number of output tokens/,
  // DeepSeek and Moonshot want what Groq, Cerebras and Mistral refuse.
  'reasoning-on-calls': /reasoning_content.{0,60}(passed back|missing)|missing.{0,10}reasoning_content/i,
  'no-reasoning-back': /reasoning_content/,
  // Mistral's models, wherever they are served.
  'short-ids': /with a length of 9|alphanumeric strings with length 9/i,
  'no-user-after-tool': /role 'user' after role 'tool'/i,
  'few-tools': /'tools'.{0,10}(array too long|maximum number of items)/i,
}

export type Quirk = keyof typeof quirkSigns
