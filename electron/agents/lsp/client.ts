import { EventEmitter, once } from 'node:events'
import { basename } from 'node:path'
import { PassThrough } from 'node:stream'
import { setTimeout as sleep } from 'node:timers/promises'
import { fileURLToPath, pathToFileURL } from 'node:url'
import { createMessageConnection, type MessageConnection, ResponseError } from 'vscode-jsonrpc/node'
import type { Diagnostic, Location } from 'vscode-languageserver-types'
import { unlessAborted } from '../../system/abort.ts'
import type { Lookup, Place, Problem } from './calls.ts'
import type { ServerProgram } from './languages.ts'
import type { ServerProcess } from './process.ts'

interface Document {
  text: string
  version: number
  /** From a server that publishes its diagnostics. */
  published?: { readonly version: number; readonly diagnostics: readonly Diagnostic[] }
}

interface Capabilities {
  readonly diagnosticProvider?: object
  readonly executeCommandProvider?: { readonly commands: readonly string[] }
}

interface TsserverDiagnostic {
  readonly start: { readonly line: number; readonly offset: number }
  readonly text: string
  readonly category: string
}

export const FileEvent = { created: 1, changed: 2, deleted: 3 } as const

const capabilities = {
  workspace: { configuration: true, workspaceFolders: true, didChangeWatchedFiles: { dynamicRegistration: true } },
  textDocument: { diagnostic: { dynamicRegistration: true }, publishDiagnostics: { versionSupport: true } },
  experimental: { serverStatusNotification: true },
}
const tsserverRequest = 'typescript.tsserverRequest'
/** ContentModified and ServerCancelled, which ask for another try. */
const tryAgain = [-32801, -32802]
/** A server that publishes may say nothing when nothing has changed, and may say it in several parts. */
const silenceMs = 1500
const betweenPartsMs = 200

const uriOf = (path: string): string => pathToFileURL(path).href

/** The Language Server Protocol, as far as Pleach speaks it. Every wait ends when `signal` aborts. */
export class Client {
  readonly #connection: MessageConnection
  readonly #signal: AbortSignal
  readonly #documents = new Map<string, Document>()
  readonly #news = new EventEmitter()
  #asks: 'server' | 'tsserver' | null = null
  #isLoading = false

  constructor({ stdin, stdout }: ServerProcess, signal: AbortSignal) {
    // A broken pipe then fails no request, and the server's exit, which says more, does.
    const input = new PassThrough()
    input.pipe(stdin)
    this.#connection = createMessageConnection(stdout, input)
    this.#signal = signal
    signal.addEventListener('abort', () => this.#connection.dispose())
  }

  async initialize(root: string, { options, settings = {}, reportsLoading = false }: ServerProgram): Promise<void> {
    const workspaceFolders = [{ uri: uriOf(root), name: basename(root) }]
    this.#isLoading = reportsLoading
    this.#listen(settings, workspaceFolders)
    const { capabilities: offered } = await this.#request<{ capabilities: Capabilities }>('initialize', {
      // A sandbox cannot see the host's process, and a server leaves when it finds its parent gone.
      processId: null,
      rootUri: uriOf(root),
      workspaceFolders,
      capabilities,
      initializationOptions: options,
    })
    if (offered.diagnosticProvider) this.#asks = 'server'
    else if (offered.executeCommandProvider?.commands.includes(tsserverRequest)) this.#asks = 'tsserver'
    await this.#connection.sendNotification('initialized', {})
  }

  /** Has the server take this text for the file, whatever the disk holds. */
  async show(path: string, languageId: string, text: string): Promise<void> {
    const [uri, known] = [uriOf(path), this.#documents.get(path)]
    if (known?.text === text) return
    const version = (known?.version ?? 0) + 1
    this.#documents.set(path, { ...known, text, version })
    await (known
      ? this.#connection.sendNotification('textDocument/didChange', {
          textDocument: { uri, version },
          contentChanges: [{ text }],
        })
      : this.#connection.sendNotification('textDocument/didOpen', { textDocument: { uri, version, languageId, text } }))
  }

  async hide(path: string): Promise<void> {
    if (this.#documents.delete(path))
      await this.#connection.sendNotification('textDocument/didClose', { textDocument: { uri: uriOf(path) } })
  }

  textOf(path: string): string {
    return this.#documents.get(path)?.text ?? ''
  }

  async filesChanged(events: readonly { path: string; type: number }[]): Promise<void> {
    const changes = events.map(({ path, type }) => ({ uri: uriOf(path), type }))
    if (changes.length > 0) await this.#connection.sendNotification('workspace/didChangeWatchedFiles', { changes })
  }

  /** Of files that are shown. */
  async errorsIn(paths: readonly string[]): Promise<Problem[]> {
    await this.#until(() => !this.#isLoading)
    await this.#awaitPublished(paths)
    return (await Promise.all(paths.map((path) => this.#errorsIn(path)))).flat()
  }

  async lookUp({ find, path, line, column }: Lookup): Promise<Place[]> {
    await this.#until(() => !this.#isLoading)
    const found = await this.#request<Location | Location[] | null>(`textDocument/${find}`, {
      textDocument: { uri: uriOf(path) },
      position: { line: line - 1, character: column - 1 },
      ...(find === 'references' && { context: { includeDeclaration: true } }),
    })
    return [found ?? []]
      .flat()
      .map(({ uri, range }) => placeOf(uri.startsWith('file:') ? fileURLToPath(uri) : uri, range))
  }

  #listen(settings: NonNullable<ServerProgram['settings']>, workspaceFolders: object): void {
    const connection = this.#connection
    connection.onRequest('workspace/workspaceFolders', () => workspaceFolders)
    connection.onRequest('workspace/configuration', ({ items }: { items: { section?: string }[] }) =>
      items.map(({ section = '' }) => settings[section] ?? null),
    )
    connection.onRequest('client/registerCapability', ({ registrations }: { registrations: { method: string }[] }) => {
      if (registrations.some(({ method }) => method === 'textDocument/diagnostic')) this.#asks = 'server'
      this.#news.emit('news')
      return null
    })
    // Such as a question for the user, or a wish to be asked again. Some servers leave at an error.
    connection.onRequest(() => null)
    connection.onNotification('experimental/serverStatus', ({ quiescent }: { quiescent: boolean }) => {
      this.#isLoading = !quiescent
      this.#news.emit('news')
    })
    connection.onNotification(
      'textDocument/publishDiagnostics',
      ({ uri, version, diagnostics }: { uri: string; version?: number; diagnostics: Diagnostic[] }) => {
        const document = this.#documents.get(fileURLToPath(uri))
        if (document) document.published = { version: version ?? document.version, diagnostics }
        this.#news.emit('news')
      },
    )
    connection.listen()
  }

  async #errorsIn(path: string): Promise<Problem[]> {
    const uri = uriOf(path)
    if (this.#asks === 'tsserver') {
      const ask = (kind: string): Promise<{ body?: TsserverDiagnostic[] }> =>
        this.#request('workspace/executeCommand', {
          command: tsserverRequest,
          arguments: [`${kind}DiagnosticsSync`, { file: uri }],
        })
      return (await Promise.all([ask('syntactic'), ask('semantic')]))
        .flatMap(({ body = [] }) => body.filter(({ category }) => category === 'error'))
        .map(({ start, text }) => ({ path, line: start.line, column: start.offset, message: text }))
    }
    const diagnostics = this.#asks
      ? (await this.#request<{ items?: Diagnostic[] }>('textDocument/diagnostic', { textDocument: { uri } })).items
      : this.#documents.get(path)?.published?.diagnostics
    return (diagnostics ?? [])
      .filter(({ severity }) => (severity ?? 1) === 1)
      .map(({ range, message }) => ({
        ...placeOf(path, range),
        message: typeof message === 'string' ? message : message.value,
      }))
  }

  /** A server may only now be saying that it wants to be asked instead. */
  async #awaitPublished(paths: readonly string[]): Promise<void> {
    const documents = paths.flatMap((path) => this.#documents.get(path) ?? [])
    const areFresh = (): boolean => this.#asks !== null || documents.every((it) => it.published?.version === it.version)
    if (areFresh()) return
    await this.#until(() => this.#asks !== null || documents.every(({ published }) => published))
    await this.#until(areFresh, AbortSignal.timeout(silenceMs))
    if (!this.#asks) await sleep(betweenPartsMs)
    for (const it of documents) it.published &&= { ...it.published, version: it.version }
  }

  async #until(isMet: () => boolean, giveUp = this.#signal): Promise<void> {
    const signal = AbortSignal.any([this.#signal, giveUp])
    while (!isMet() && !signal.aborted) await Promise.allSettled([once(this.#news, 'news', { signal })])
    this.#signal.throwIfAborted()
  }

  async #request<Result>(method: string, params: object): Promise<Result> {
    for (;;) {
      try {
        return await unlessAborted(this.#connection.sendRequest<Result>(method, params), this.#signal)
      } catch (error) {
        if (!(error instanceof ResponseError && tryAgain.includes(error.code))) throw error
        await sleep(100, null, { signal: this.#signal })
      }
    }
  }
}

function placeOf(path: string, { start }: Location['range']): Place {
  return { path, line: start.line + 1, column: start.character + 1 }
}
