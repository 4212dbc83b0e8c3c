import { Queries } from './table.ts'

const trigramLength = 3
const mostResults = 100

export class Search extends Queries {
  index(commitId: string, texts: readonly string[]): void {
    const text = [...new Set(texts)].join('\n').trim().normalize()
    this.sql.run(
      'INSERT OR REPLACE INTO search (rowid, text) SELECT sequence, ? FROM commits WHERE id = ?',
      text,
      commitId,
    )
  }

  /** The newest commits that hold every word. */
  find(words: readonly string[]): { commitId: string; text: string }[] {
    const isIndexed = (word: string): boolean => Array.from(word).length >= trigramLength
    const phrases = words.filter(isIndexed).map((word) => `"${word.replaceAll('"', '""')}"`)
    return this.sql.all(
      `SELECT commits.id AS commitId, search.text FROM search JOIN commits ON commits.sequence = search.rowid
     WHERE ${phrases.length > 0 ? 'search MATCH ?' : "? = ''"}
       AND NOT EXISTS (SELECT 1 FROM json_each(?) WHERE instr(lower_case(search.text), lower_case(value)) = 0)
     ORDER BY search.rowid DESC LIMIT ${mostResults}`,
      phrases.join(' '),
      JSON.stringify(words.filter((word) => !isIndexed(word))),
    )
  }
}
