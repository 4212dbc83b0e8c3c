import { PleachError } from '../../shared/errors.ts'
import type { Sql } from './sql.ts'

export class Queries {
  protected readonly sql: Sql

  constructor(sql: Sql) {
    this.sql = sql
  }
}

/** The queries that every table of `(id, data)` rows shares. */
export class Table<Document extends { readonly id: string }> extends Queries {
  readonly #name: string
  readonly #noun: string

  constructor(sql: Sql, name: string, noun: string) {
    super(sql)
    this.#name = name
    this.#noun = noun
  }

  protected where(clause: string, ...parameters: unknown[]): Document[] {
    return this.sql.documents(`SELECT data FROM ${this.#name} WHERE ${clause}`, ...parameters)
  }

  /** Oldest first. */
  all(): Document[] {
    return this.where('true ORDER BY rowid')
  }

  find(id: string | null): Document | undefined {
    return this.where('id = ?', id)[0]
  }

  get(id: string): Document {
    const document = this.find(id)
    if (!document) throw new PleachError('NotFoundError', `There is no ${this.#noun} "${id}".`)
    return document
  }

  /** The one whose id is `id`, or starts with it. `lister` is the command that shows the ids. */
  resolve(id: string, lister = 'pleach log'): Document {
    const [only, other] = id ? this.where("id >= ? AND id < ? || 'g' AND instr(id, ?) = 1 LIMIT 2", id, id, id) : []
    if (other)
      throw new PleachError('InvalidInputError', `Several ${this.#noun}s start with "${id}". Give more of the id.`)
    if (!only) throw new PleachError('NotFoundError', `There is no ${this.#noun} "${id}". \`${lister}\` lists them.`)
    return only
  }

  /** With `quiet`, clients hear of it only with the document's next change. */
  put(document: Document, { quiet = false } = {}): Document {
    const sql = `INSERT INTO ${this.#name} (id, data) VALUES (?, ?) ON CONFLICT (id) DO UPDATE SET data = excluded.data`
    this.sql.run(sql, document.id, JSON.stringify(document))
    if (!quiet) this.sql.touch({ table: this.#name, id: document.id })
    return document
  }

  update(id: string, patch: Partial<Document>, options?: { quiet: boolean }): Document {
    return this.put({ ...this.get(id), ...patch }, options)
  }

  delete(id: string): void {
    const [deleted] = this.sql.documents<Document>(`DELETE FROM ${this.#name} WHERE id = ? RETURNING data`, id)
    if (deleted) this.sql.touch({ table: this.#name, id, deleted })
  }
}

export const ofProject = 'session_id IN (SELECT id FROM sessions WHERE project_id = ?)'
