import { lstatSync, mkdirSync, mkdtempSync, realpathSync } from 'node:fs'
import { mkdir, readFile, rm, writeFile } from 'node:fs/promises'
import { tmpdir } from 'node:os'
import { dirname, join, resolve } from 'node:path'
import { spawner } from '../../electron/git/spawner/client.ts'

const inherited = /^(PATH|PATHEXT|SYSTEMROOT|COMSPEC|TMPDIR|TEMP|TMP|LANG|NODE_COMPILE_CACHE)$/i

/** An empty project folder, with a home folder and a `PLEACH_HOME` of its own and none of the developer's keys. */
export class Scratch {
  /** Holds the three folders, and anything that a test wants outside the project. */
  readonly root = realpathSync.native(mkdtempSync(join(tmpdir(), 'pleach-')))
  directory = join(this.root, 'project')
  /** `PLEACH_HOME` */
  readonly home = join(this.root, 'data')
  /** What turns and commands get. Add a mock's variables with `Object.assign(project.env, model.env)`. */
  readonly env: Record<string, string> = {
    ...Object.fromEntries(Object.entries(process.env).filter(([name]) => inherited.test(name))),
    HOME: join(this.root, 'home'),
    USERPROFILE: join(this.root, 'home'),
    PLEACH_HOME: this.home,
    // Those on the developer's PATH would start in every test that edits code.
    PLEACH_LANGUAGE_SERVERS: 'off',
    GIT_CONFIG_NOSYSTEM: '1',
    GIT_CEILING_DIRECTORIES: this.root,
  }

  constructor() {
    mkdirSync(this.directory)
    mkdirSync(join(this.root, 'home'))
  }

  /** For a test's files outside its project. */
  get beside(): string {
    return dirname(this.directory)
  }

  /** Moves on to a new, empty project, for the next of the tests that share this home. */
  nextProject(): void {
    this.directory = join(mkdtempSync(join(this.root, 'test-')), 'project')
    mkdirSync(this.directory)
  }

  /** Paths are relative to the project, or absolute. */
  async write(path: string, content: string | Uint8Array): Promise<void> {
    const file = resolve(this.directory, path)
    await mkdir(dirname(file), { recursive: true })
    await writeFile(file, content)
  }

  read(path: string): Promise<string> {
    return readFile(resolve(this.directory, path), 'utf8')
  }

  async exists(path: string): Promise<boolean> {
    return lstatSync(resolve(this.directory, path), { throwIfNoEntry: false }) !== undefined
  }

  /** Runs git in the project (`'-C', folder` for elsewhere), and answers with its output, less the last line end. */
  async git(...args: string[]): Promise<string> {
    const identity = ['-c', 'user.name=Test', '-c', 'user.email=test@example.invalid']
    const call = { args: [...identity, ...args], cwd: this.directory, env: this.env }
    const { exitCode, failure, output, stderr } = await spawner().run(call)
    if (exitCode !== 0) throw new Error(`Command failed: git ${args.join(' ')}\n${failure ?? stderr}`)
    return new TextDecoder('utf-8', { ignoreBOM: true }).decode(output).trimEnd()
  }

  /** Makes the project a repository, if it is not one yet, and commits everything in it. */
  async repo(): Promise<void> {
    await this.git('init', '-q', '-b', 'main')
    await this.git('add', '-A')
    await this.git('commit', '-q', '--allow-empty', '-m', 'start')
  }

  async remove(): Promise<void> {
    await rm(this.root, { recursive: true, force: true, maxRetries: 5 })
  }
}
