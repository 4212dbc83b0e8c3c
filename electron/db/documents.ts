import { PleachError } from '../../shared/errors.ts'
import type { Db, Parameters } from './database.ts'

/** The JSON documents in the `data` column of a query's rows. */
export function selectDocuments<Document>(db: Db, sql: string, ...parameters: Parameters): Document[] {
  return db.all<{ data: string }>(sql, ...parameters).map((row) => JSON.parse(row.data) as Document)
}

export interface Table<Document> {
  find(db: Db, id: string | null): Document | undefined
  get(db: Db, id: string): Document
  /** Oldest first. */
  all(db: Db): Document[]
  put(db: Db, document: Document): void
  /** With `quiet`, clients hear of it only with the document's next change. */
  update(db: Db, id: string, patch: Partial<Document>, options?: { quiet: boolean }): Document
  delete(db: Db, id: string): void
}

/** The queries that every table of `(id, data)` rows shares. */
export function documentTable<Document extends { readonly id: string }>(name: string, noun: string): Table<Document> {
  const upsert = `INSERT INTO ${name} (id, data) VALUES (?, ?) ON CONFLICT (id) DO UPDATE SET data = excluded.data`
  const table: Table<Document> = {
    find: (db, id) => selectDocuments<Document>(db, `SELECT data FROM ${name} WHERE id = ?`, id)[0],
    get(db, id) {
      const document = table.find(db, id)
      if (!document) throw new PleachError('NotFoundError', `There is no ${noun} "${id}".`)
      return document
    },
    all: (db) => selectDocuments(db, `SELECT data FROM ${name} ORDER BY rowid`),
    put(db, document) {
      db.run(upsert, document.id, JSON.stringify(document))
      db.touch({ table: name, id: document.id })
    },
    update(db, id, patch, options) {
      const document = { ...table.get(db, id), ...patch }
      db.run(upsert, id, JSON.stringify(document))
      if (!options?.quiet) db.touch({ table: name, id })
      return document
    },
    delete(db, id) {
      const [deleted] = selectDocuments<Document>(db, `DELETE FROM ${name} WHERE id = ? RETURNING data`, id)
      if (deleted) db.touch({ table: name, id, deleted })
    },
  }
  return table
}
