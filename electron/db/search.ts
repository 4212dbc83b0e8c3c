import { sequenceOf } from './commits.ts'
import type { Db } from './database.ts'

const trigramLength = 3
const mostResults = 100

export function indexText(db: Db, commitId: string, texts: readonly string[]): void {
  const text = [...new Set(texts)].join('\n').trim().normalize()
  db.run('INSERT OR REPLACE INTO search (rowid, text) VALUES (?, ?)', sequenceOf(db, commitId), text)
}

/** The newest commits that hold every word. */
export function searchText(db: Db, words: readonly string[]): { commitId: string; text: string }[] {
  const isIndexed = (word: string): boolean => Array.from(word).length >= trigramLength
  const phrases = words.filter(isIndexed).map((word) => `"${word.replaceAll('"', '""')}"`)
  return db.all(
    `SELECT commits.id AS commitId, search.text FROM search JOIN commits ON commits.sequence = search.rowid
     WHERE ${phrases.length > 0 ? 'search MATCH ?' : "? = ''"}
       AND NOT EXISTS (SELECT 1 FROM json_each(?) WHERE instr(lower_case(search.text), lower_case(value)) = 0)
     ORDER BY search.rowid DESC LIMIT ${mostResults}`,
    phrases.join(' '),
    JSON.stringify(words.filter((word) => !isIndexed(word))),
  )
}
