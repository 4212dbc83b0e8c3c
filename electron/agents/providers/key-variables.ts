import { definedVariables } from '../../system/environment.ts'
import { providers } from './catalog.ts'

/** Shorter keys are placeholders for local servers, and masking them would garble ordinary words. */
export const shortestKey = 12

const keyVariables = new Set(Object.values(providers).flatMap((provider) => provider.keyVariables))
/** The keys of providers that Pleach reaches as a compatible server, or through another agent. */
const otherKeys =
  /^((ANTHROPIC|CLAUDE_CODE|OPENAI|AZURE_OPENAI|CODEX|OPENROUTER|GROQ|MISTRAL|DEEPSEEK|XAI|TOGETHER|FIREWORKS|CEREBRAS|COHERE|PERPLEXITY|MOONSHOT)_\w*(KEY|TOKEN)|AWS_BEARER_TOKEN_BEDROCK)$/

/** The variables for what a model starts: none that holds a provider's key, under its usual name or a copy's. */
export function withoutProviderKeys(env: Readonly<Record<string, string | undefined>>): Record<string, string> {
  const all = Object.entries(definedVariables(env))
  const isKey = (name: string): boolean => keyVariables.has(name.toUpperCase()) || otherKeys.test(name.toUpperCase())
  const keys = all.flatMap(([name, value]) => (isKey(name) && value.trim().length >= shortestKey ? value.trim() : []))
  return Object.fromEntries(all.filter(([name, value]) => !isKey(name) && !keys.some((key) => value.includes(key))))
}
