import { PleachError } from '../../shared/errors.ts'
import { naming } from '../git/in-the-way.ts'
import { hooksSetting } from '../git/own-programs.ts'
import { trustedIn } from '../git/project-folders.ts'
import { ownProgramsIn, withheldIn } from '../git/run.ts'
import { describeWithheld, howToTrust } from '../git/withheld.ts'
import { isWithin } from '../system/paths.ts'
import { gitIn, type Checkout } from './checkout.ts'

/**
 * An untrusted project ships without its hooks. One that the user trusts relies on them, and a commit without its
 * filter could hold what the filter encrypts, so those wait.
 */
export async function withheldFromShipping({
  directory,
  env,
}: Checkout): Promise<{ text: string; blocks: boolean } | null> {
  const withheld = await withheldIn(directory, env)
  if (withheld.length === 0) return null
  const named = describeWithheld(withheld, directory)
  const blocks = trustedIn(directory) !== null || withheld.some(({ setting }) => setting.startsWith('filter.'))
  const text = blocks
    ? `Git would run what you have not trusted as it is now: ${named}. ${howToTrust}`
    : `The project is not trusted, so git runs without its ${named}. ${howToTrust}`
  return { text, blocks }
}

/** Refuses to ship where that must wait. Otherwise says what git will go without, if anything. */
export async function requireTrust(checkout: Checkout): Promise<string | undefined> {
  const withheld = await withheldFromShipping(checkout)
  if (withheld?.blocks) throw new PleachError('UntrustedProjectError', `Nothing was changed. ${withheld.text}`)
  return withheld?.text
}

/** Runs a step that would run hooks, and adds to its report what it went without. */
export async function withTrust<Report extends { text: string }>(
  checkout: Checkout,
  step: () => Promise<Report>,
): Promise<Report> {
  const skipped = await requireTrust(checkout)
  const report = await step()
  return skipped ? { ...report, text: `${report.text} ${skipped}` } : report
}

/** Git runs a merge's hooks after it has written its files. Says so if `tree` would change them, else answers null. */
export async function hooksChangedBy(checkout: Checkout, tree: string): Promise<string | null> {
  const { directory, env } = checkout
  const hooks = (await ownProgramsIn(directory, env)).filter(
    ({ setting }) => setting === hooksSetting || setting.startsWith('hook.'),
  )
  const paths = hooks.flatMap((hook) => hook.paths).filter((path) => isWithin(directory, path))
  if (paths.length === 0) return null
  const args = ['--literal-pathspecs', 'diff-tree', '-r', '-z', '--name-only', 'HEAD', tree, '--', ...paths]
  const changed = (await gitIn(checkout, args)).stdout.split('\0').filter(Boolean)
  return changed.length === 0 ? null : `It changes ${naming(changed)}, so no hook ran. ${howToTrust}`
}
