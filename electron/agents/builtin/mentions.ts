import { existsSync } from 'node:fs'
import { resolve } from 'node:path'
import type { ContextMessage, Part, ToolPart } from '../../../shared/messages.ts'
import { isWithin } from '../../system/paths.ts'
import type { ModelJob, TurnRequest } from '../turn.ts'

const mostMentions = 20

/** The workspace's files and folders that `prompt` names as `@path` or `@"path with spaces"`. */
export function mentionedPaths(prompt: string, { root, cwd }: TurnRequest): string[] {
  const paths = [...prompt.matchAll(/(?<=^|[\s(])@(?:"([^"\n]+)"|(\S+))/g)].flatMap(([, quoted, bare = '']) => {
    const names = quoted ? [quoted] : [bare, bare.replace(/(#L?\d+(-L?\d+)?)?[.,;:!?)'"]*$/, '')].filter(Boolean)
    // The window offers paths from the root, and a person in a subfolder types them from there.
    const candidates = names.flatMap((name) => [name, resolve(root, name)])
    return candidates.find((path) => isWithin(root, resolve(cwd, path)) && existsSync(resolve(cwd, path))) ?? []
  })
  return [...new Set(paths)].slice(0, mostMentions)
}

/** The MCP resources that the turn's prompt names as `@server:uri`, each with the tool that reads it. */
export function mentionedResources({ job, mcp }: TurnRequest & { job: ModelJob }): { name: string; uri: string }[] {
  const prompt = job.messages.at(-1)
  const mentions =
    prompt?.role === 'user'
      ? [...prompt.text.matchAll(/(?<=^|[\s(])@([\w.-]+):([a-z][\w+.-]*:\S*[^\s.,;:!?)'"])/gi)]
      : []
  return mentions.slice(0, mostMentions).flatMap(([, server, uri = '']) => {
    const name = mcp?.servers.find((each) => each.name === server)?.resourceTool
    return name ? { name, uri } : []
  })
}

/** Marks the read of a mentioned file. The chat shows it as a call, but no model made it. */
export const mention: NonNullable<Part['providerData']> = { pleach: { mention: true } }

const isMention = (part: Part): part is ToolPart => part.type === 'tool' && part.providerData?.pleach?.mention === true

/** Providers demand reasoning, a signature or their own form of id on a call, so these files go as the user's words. */
export function withMentionsInPrompts(history: readonly ContextMessage[]): ContextMessage[] {
  return history.map((message, index) => {
    if (message.role === 'assistant') return { ...message, parts: message.parts.filter((part) => !isMention(part)) }
    const next = history[index + 1]
    const reads = next?.role === 'assistant' ? next.parts.filter(isMention) : []
    const files = reads.map(
      ({ name, title, output }) =>
        `[Pleach] ${name === 'shell' ? `Running \`${title}\`` : `Reading the mentioned ${title}`} gave:\n${output}`,
    )
    const images = [...message.images, ...reads.flatMap(({ image }) => image ?? [])]
    return { ...message, text: [message.text, ...files].join('\n\n'), images }
  })
}
