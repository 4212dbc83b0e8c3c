import { uniq } from 'es-toolkit'
import { isAmong } from '../../shared/projects.ts'
import { naming } from './in-the-way.ts'
import { hooksSetting, type OwnProgram } from './own-programs.ts'
import { trustedIn } from './project-folders.ts'
import { withheldIn, type GitOptions } from './run.ts'

export const howToTrust = 'Review that in the project\'s settings, or with "pleach trust".'

export function describeWithheld(programs: readonly OwnProgram[], checkout: string): string {
  const trusted = trustedIn(checkout) ?? []
  const names = programs.flatMap(({ setting, texts }) =>
    setting === hooksSetting ? texts.filter((text) => !isAmong(trusted, text)).map(({ name }) => name) : setting,
  )
  return naming(uniq(names))
}

/** What to tell the user if git goes without this hook, or without a filter; else null. */
export async function skippedFor(hook: string, checkout: string, env: GitOptions['env']): Promise<string | null> {
  const skipped = (await withheldIn(checkout, env)).filter(({ setting, texts }) =>
    setting === hooksSetting ? texts.some(({ name }) => name.endsWith(hook)) : /^(filter|hook)\./.test(setting),
  )
  if (skipped.length === 0) return null
  return `Git skipped what the project's files name to run, since ${describeWithheld(skipped, checkout)} is not trusted. ${howToTrust}`
}
