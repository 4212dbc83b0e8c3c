import type { FileChange } from '../../shared/files.ts'

export function countFiles(count: number): string {
  return `${count} ${count === 1 ? 'file' : 'files'}`
}

const mostListed = 50

export function listNames(names: readonly string[]): string {
  const listed = names.slice(0, mostListed).join(', ')
  return names.length > mostListed ? `${listed} and ${names.length - mostListed} more` : listed
}

export function listFiles(files: readonly FileChange[]): string {
  return listNames(files.map(({ path, change }) => `${path} (${change})`)) || 'none'
}
