import { FlaskConical } from 'lucide-react'
import { toast } from 'sonner'
import { excerptOf } from '../../shared/check-text.ts'
import { closeDialog, openDialog, type CheckTarget } from '../dialogs/current.ts'
import { api, hasCode } from '../host/api.ts'
import { useChecks } from '../state/checks.ts'
import { useSession } from '../state/session.ts'
import type { MenuEntry } from '../ui/Menu.tsx'

/** Waits for a check, whose result shows wherever its files do. Whoever stops one needs no word of that. */
export async function unlessStopped(checking: Promise<unknown>): Promise<void> {
  await checking.catch((error: unknown) => {
    if (!hasCode(error, 'CancelledError')) throw error
  })
}

export function runCheck({ branchId, commitId }: CheckTarget, again = false): Promise<void> {
  return unlessStopped(commitId ? api.commits.check({ id: commitId, again }) : api.branches.check({ branchId, again }))
}

/** Shows a check's result, and runs it if it has none. */
export async function showCheck(target: CheckTarget): Promise<void> {
  const { command, marks } = useChecks.getState()
  openDialog({ type: 'check', ...target })
  if (command && !marks[target.commitId ?? target.branchId]) await runCheck(target)
}

export function openBisect(branchId: string): void {
  openDialog({ type: 'bisect', branchId })
}

/** Has a branch's agent mend a failure. What the user is typing there stays. */
export async function sendFailure(branchId: string, checkId: string): Promise<void> {
  const check = await api.checks.get({ id: checkId })
  if (check?.status !== 'failed') throw new Error('That check no longer fails.')
  const output = excerptOf(check).trim()
  const fence = '`'.repeat(Math.max(2, ...Array.from(output.matchAll(/`+/g), ([run]) => run.length)) + 1)
  const request = `The check \`${check.command}\` fails. Find the cause and fix it.`
  await api.turns.send({ branchId, prompt: `${request}\n\n${fence}\n${output}\n${fence}` })
  closeDialog()
  toast(`Sent the failure to ${useSession.getState().branches.find(({ id }) => id === branchId)?.label}.`)
}

export function checkEntry(target: CheckTarget, disabled: boolean): MenuEntry {
  return { label: 'Check…', icon: FlaskConical, disabled, run: () => showCheck(target) }
}
