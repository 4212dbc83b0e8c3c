import { existsSync } from 'node:fs'
import { resolve } from 'node:path'
import { isWithin } from '../../system/paths.ts'
import type { TurnRequest } from '../turn.ts'

const mostMentions = 20

/** The workspace's files and folders that `prompt` names as `@path` or `@"path with spaces"`. */
export function mentionedPaths(prompt: string, { root, cwd }: TurnRequest): string[] {
  const paths = [...prompt.matchAll(/(?<=^|[\s(])@(?:"([^"\n]+)"|(\S+))/g)].flatMap(([, quoted, bare = '']) => {
    const names = quoted ? [quoted] : [bare, bare.replace(/[.,;:!?)'"]+$/, '')].filter(Boolean)
    // The window offers paths from the root, and a person in a subfolder types them from there.
    const candidates = names.flatMap((name) => [name, resolve(root, name)])
    return candidates.find((path) => isWithin(root, resolve(cwd, path)) && existsSync(resolve(cwd, path))) ?? []
  })
  return [...new Set(paths)].slice(0, mostMentions)
}
