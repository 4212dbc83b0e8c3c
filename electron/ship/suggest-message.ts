import { posix } from 'node:path'
import { PleachError } from '../../shared/errors.ts'
import { isEnvFile, isExample } from '../agents/consent/env-files.ts'
import { secretFilesAmong } from '../agents/consent/secret-files.ts'
import { SecretWatch } from '../agents/consent/secret-watch.ts'
import { maskSecrets } from '../agents/secrets.ts'
import type { Agents } from '../agents/supervisor/agents.ts'
import { secretsAmong } from '../git/crypt.ts'
import { naming } from '../git/in-the-way.ts'
import type { Uncommitted } from '../git/status.ts'
import { gitIn, type Checkout } from './checkout.ts'
import { listUncommitted, mergingFrom } from './uncommitted.ts'

const shownFiles = 30
const shownCharacters = 24_000
const answerMs = 2 * 60_000
const verbs = { added: 'Add', modified: 'Update', deleted: 'Remove' }

const system = `Write a git commit message for the changes that you are shown.
Give a subject of at most 72 characters, in the style of the recent subjects. Where the reason for the change is not \
plain from the subject, add an empty line and a short body. Answer with the message alone.`

/** The model's message for the chosen files, or with no model a plain one that names them. */
export async function suggestMessage(agents: Agents, checkout: Checkout, paths: readonly string[]): Promise<string> {
  const merged = await mergingFrom(checkout)
  if (merged !== null) return `Merge branch '${merged}' into ${checkout.branch ?? 'HEAD'}`
  const wanted = new Set(paths)
  const files = (await listUncommitted(checkout)).filter(({ path }) => wanted.has(path))
  if (files.length === 0) return ''
  const model = await agents.model(null, checkout.env).catch((error: unknown) => {
    if (error instanceof PleachError && error.code === 'NoModelError') return null
    throw error
  })
  if (model === null) return plainMessage(files)

  const signal = AbortSignal.any([AbortSignal.timeout(answerMs), ...(checkout.signal ? [checkout.signal] : [])])
  const { directory, env } = checkout
  const watch = new SecretWatch(directory, await agents.keys.secrets(env), (found) =>
    secretFilesAmong(directory, found),
  )
  await watch.refresh()
  const { text } = await agents.complete({ model, system, prompt: await describe(checkout, files, watch) }, signal)
  return text.trim().replace(/^```\w*\n([^]*?)\n?```$/, '$1') || plainMessage(files)
}

function plainMessage(files: readonly Uncommitted[]): string {
  const [only, other] = new Set(files.map(({ change }) => change))
  return `${verbs[only && !other ? only : 'modified']} ${naming(files.map(({ path }) => posix.basename(path)))}`
}

async function describe(checkout: Checkout, files: readonly Uncommitted[], watch: SecretWatch): Promise<string> {
  const log = ['log', '-10', '--no-merges', '--no-show-signature', '--format=%s']
  const sections = [`Recent subjects:\n${checkout.head ? (await gitIn(checkout, log)).stdout : 'none'}`]
  const shown = files.slice(0, shownFiles)
  const secrets = await secretsAmong(
    checkout.directory,
    shown.map(({ path }) => path),
  )
  for (const { path, change } of shown) {
    // Git would show git-crypt's files decrypted. An env file is no less secret for being staged.
    if (secrets.has(path) || (isEnvFile(path) && !isExample(path))) {
      sections.push(`${change}: ${path}`)
      continue
    }
    const sides = change === 'added' ? ['--no-index', '--', '/dev/null', path] : ['HEAD', '--', `:(literal)${path}`]
    const { stdout } = await gitIn(checkout, ['diff', '--no-color', '--no-ext-diff', ...sides], { expect: [0, 1] })
    // An equal share each, so that a lock file does not crowd out the rest.
    sections.push(`${change}: ${path}\n${maskSecrets(stdout, watch.values).slice(0, shownCharacters / shown.length)}`)
  }
  if (files.length > shown.length) sections.push(`And ${files.length - shown.length} more files.`)
  return sections.join('\n\n')
}
