import { PleachError } from '../../shared/errors.ts'

export function damagedDatabase(path: string, fault: string, options?: ErrorOptions): PleachError {
  const message = `The database ${path} is damaged (${fault}). Your projects' files are not affected. With Pleach stopped, put back a copy of it, or move it away with its -wal file to start without your sessions.`
  return new PleachError('HostError', message, options)
}

/** SQLite's own words name neither the file nor a way out. A failure that is not the disk's is left as it is. */
export function explainFailure(path: string, cause: unknown): unknown {
  if (!(cause instanceof Error && 'code' in cause)) return cause
  const code = String(cause.code)
  if (/^SQLITE_(CORRUPT|NOTADB)/.test(code)) return damagedDatabase(path, cause.message, { cause })
  if (!/^SQLITE_(FULL|IOERR|READONLY|CANTOPEN|PERM)/.test(code)) return cause
  const message = `Cannot write the database ${path}: ${cause.message}. Check that its disk has room, and that the file and its folder are writable.`
  return new PleachError('HostError', message, { cause })
}
