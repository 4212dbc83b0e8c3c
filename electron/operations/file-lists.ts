import type { FileChange } from '../../shared/files.ts'

export function countFiles(count: number): string {
  return `${count} ${count === 1 ? 'file' : 'files'}`
}

const mostListed = 50

export function listFiles(files: readonly FileChange[]): string {
  if (files.length === 0) return 'none'
  const listed = files
    .slice(0, mostListed)
    .map(({ path, change }) => `${path} (${change})`)
    .join(', ')
  return files.length > mostListed ? `${listed} and ${files.length - mostListed} more` : listed
}
