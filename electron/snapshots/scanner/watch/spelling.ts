import { namesIn } from '../../disk.ts'
import { childOf, onDisk } from '../../paths.ts'
import type { Marks } from '../inventory.ts'
import type { Pass } from '../pass.ts'

/** The same for all the spellings that a disk of macOS or Windows takes for one name. */
export function folded(name: string): string {
  return name.normalize('NFD').toUpperCase().toLowerCase()
}

/**
 * The marks as their folders' listings spell them. On a disk that ignores case, `lstat` would find a file under its old
 * name too, so the entries that are now spelled otherwise are dropped here.
 */
export function respell({ root, inventory, number }: Pass, marks: Marks): Marks {
  return marks.map(([folder, names]) => {
    if (folder.gone || folder.listedIn === number) return [folder, names]
    const wanted = new Set(names.values().map(folded))
    const isWanted = (name: string): boolean => wanted.has(folded(name))
    const listed = new Set(namesIn(onDisk(root, folder.path))?.filter(isWanted))
    const present = new Set(listed.values().map(folded))
    const unlisted = [...names, ...folder.entries.keys().filter(isWanted)].filter((name) => !listed.has(name))
    for (const name of unlisted.filter((each) => present.has(folded(each)))) {
      inventory.budget.withdraw(childOf(folder.path, name))
      inventory.set(folder, name, undefined, false)
    }
    return [folder, new Set([...unlisted.filter((name) => !present.has(folded(name))), ...listed])]
  })
}
