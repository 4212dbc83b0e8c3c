import { PleachError } from '../../shared/errors.ts'
import type { Db, Parameters } from './database.ts'

/** The JSON documents in the `data` column of a query's rows. */
export function selectDocuments<Document>(db: Db, sql: string, ...parameters: Parameters): Document[] {
  return db.all<{ data: string }>(sql, ...parameters).map((row) => JSON.parse(row.data) as Document)
}

/** The queries that every table of `(id, data)` rows shares. */
export class Table<Document extends { readonly id: string }> {
  readonly #name: string
  readonly #noun: string

  constructor(name: string, noun: string) {
    this.#name = name
    this.#noun = noun
  }

  /** For the queries of `db/` alone. */
  where(db: Db, clause: string, ...parameters: Parameters): Document[] {
    return selectDocuments(db, `SELECT data FROM ${this.#name} WHERE ${clause}`, ...parameters)
  }

  /** Oldest first. */
  all(db: Db): Document[] {
    return this.where(db, 'true ORDER BY rowid')
  }

  find(db: Db, id: string | null): Document | undefined {
    return this.where(db, 'id = ?', id)[0]
  }

  get(db: Db, id: string): Document {
    const document = this.find(db, id)
    if (!document) throw new PleachError('NotFoundError', `There is no ${this.#noun} "${id}".`)
    return document
  }

  /** The one whose id is `id`, or starts with it. `lister` is the command that shows the ids. */
  resolve(db: Db, id: string, lister: string): Document {
    const [only, other] = id ? this.where(db, "id >= ? AND id < ? || 'g' AND instr(id, ?) = 1 LIMIT 2", id, id, id) : []
    if (other)
      throw new PleachError('InvalidInputError', `Several ${this.#noun}s start with "${id}". Give more of the id.`)
    if (!only) throw new PleachError('NotFoundError', `There is no ${this.#noun} "${id}". \`${lister}\` lists them.`)
    return only
  }

  /** With `quiet`, clients hear of it only with the document's next change. */
  put(db: Db, document: Document, { quiet = false } = {}): Document {
    const sql = `INSERT INTO ${this.#name} (id, data) VALUES (?, ?) ON CONFLICT (id) DO UPDATE SET data = excluded.data`
    db.run(sql, document.id, JSON.stringify(document))
    if (!quiet) db.touch({ table: this.#name, id: document.id })
    return document
  }

  update(db: Db, id: string, patch: Partial<Document>, options?: { quiet: boolean }): Document {
    return this.put(db, { ...this.get(db, id), ...patch }, options)
  }

  delete(db: Db, id: string): void {
    const [deleted] = selectDocuments<Document>(db, `DELETE FROM ${this.#name} WHERE id = ? RETURNING data`, id)
    if (deleted) db.touch({ table: this.#name, id, deleted })
  }
}
