import type { ReactNode } from 'react'
import type { Workspace } from '../../shared/projects.ts'
import { api, hasCode } from '../host/api.ts'
import { FormDialog } from '../dialogs/FormDialog.tsx'
import { announce } from '../actions/operations.ts'
import { homeWorkspace } from '../state/projects.ts'
import { formatBytes, plural } from '../ui/format.ts'
import { ChangeMark, Notice } from '../ui/marks.tsx'
import { Loaded } from '../ui/states.tsx'
import { useLoad } from '../ui/use-load.ts'
import { ProgressNotice } from './ProgressNotice.tsx'
import './worktrees.css'

const wording = {
  remove: { verb: 'Remove', past: 'Removed' },
  reset: { verb: 'Reset', past: 'Reset' },
}

const mostListed = 200

export function RemoveOrResetDialog({
  action,
  workspace,
}: {
  action: 'remove' | 'reset'
  workspace: Workspace
}): ReactNode {
  const { id: workspaceId, name, directory, projectId } = workspace
  const { verb, past } = wording[action]
  const inspection = useLoad(workspaceId, () => api.worktrees.inspect({ workspaceId }))
  const effect =
    action === 'remove'
      ? 'Its processes stop and its folder goes to the trash.'
      : `It returns to ${inspection.value?.base ?? 'its base branch'}, and every other file is cleared.`
  async function submit(): Promise<void> {
    const askedFrom = homeWorkspace(projectId).id
    try {
      const { operationId } = await api.worktrees[action]({ directory, askedFrom })
      announce(`${past} the worktree ${name}.`, operationId)
    } catch (error) {
      // Whatever cancelled it has said so.
      if (!hasCode(error, 'CancelledError')) throw error
    }
  }
  // A worktree too broken to inspect must still be removable.
  const valid = inspection.error !== undefined || inspection.value?.locked === false
  return (
    <FormDialog
      title={`${verb} ${name}?`}
      description={`${effect} Its work is saved first, so you can undo this.`}
      action={verb}
      danger
      valid={valid}
      submit={submit}
    >
      <Loaded load={inspection}>
        {({ uncommitted, unmerged, bytes, locked }) => (
          <>
            {locked && (
              <Notice tone="warning">This worktree is locked. Unlock it with git worktree unlock first.</Notice>
            )}
            <div className="worktree-facts" tabIndex={0}>
              <h3>
                {uncommitted.length > 0 ? plural(uncommitted.length, 'uncommitted file') : 'No uncommitted files'}
              </h3>
              {uncommitted.slice(0, mostListed).map(({ path, change }) => (
                <p key={path} className="row small">
                  <ChangeMark change={change} />
                  <span className="truncate">{path}</span>
                </p>
              ))}
              <h3>{unmerged.length > 0 ? plural(unmerged.length, 'unmerged commit') : 'No unmerged commits'}</h3>
              {unmerged.slice(0, mostListed).map(({ id, subject }) => (
                <p key={id} className="row small">
                  <code className="muted">{id.slice(0, 7)}</code>
                  <span className="truncate">{subject}</span>
                </p>
              ))}
              <h3>{formatBytes(bytes)} on disk</h3>
            </div>
          </>
        )}
      </Loaded>
      <ProgressNotice workspace={workspace} />
    </FormDialog>
  )
}
