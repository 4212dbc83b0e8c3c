import { basename, delimiter, resolve } from 'node:path'
import type { Variables } from '../system/environment.ts'
import { statsBehind } from '../system/stats.ts'

/** Those that start a privileged helper, and those in which the user will go on to do anything. */
const known = /^(sudo|doas|su|pkexec|run0|ping|podman|buildah|snap|flatpak|tmux|screen|zellij|code|cursor|xdg-open)$/
export const setUserOrGroup = 0o6000
const mostWords = 100

/** Whether a line seems to need a program that gains privileges, which no observed process can. */
export function needsPrivileges(line: string, env: Variables, cwd: string): boolean {
  const words = [...new Set(line.match(/[\w./+-]+/g))].filter((word) => !word.startsWith('-'))
  if (words.some((word) => known.test(basename(word)))) return true
  const folders = env.PATH?.split(delimiter) ?? []
  return words.slice(0, mostWords).some((word) => {
    for (const folder of word.includes('/') ? [''] : folders) {
      const path = resolve(cwd, folder, word)
      const stats = statsBehind(path)
      if (stats?.isFile()) return (stats.mode & setUserOrGroup) !== 0 || path.startsWith('/snap/')
    }
    return false
  })
}
