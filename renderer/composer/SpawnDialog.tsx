import { useState, type ReactNode } from 'react'
import { showLatest } from '../actions/chat.ts'
import { api } from '../host/api.ts'
import { FormDialog } from '../dialogs/FormDialog.tsx'
import { useSettings } from '../state/settings.ts'
import { TextField } from '../ui/Field.tsx'
import { clearSent, useDraft } from '../state/drafts.ts'
import { TaskField, WorkerPickers, type Worker } from './TaskFields.tsx'

export function SpawnDialog({ branchId, fromCommitId }: { branchId: string; fromCommitId?: string }): ReactNode {
  const task = useDraft(branchId)
  const [label, setLabel] = useState('')
  const [worker, setWorker] = useState<Worker>({})
  const [merge, setMerge] = useState(useSettings.getState().settings?.subAgents.mergeWhenClean ?? false)
  async function spawn(): Promise<void> {
    await api.turns.spawn({
      branchId,
      fromCommitId,
      prompt: task.text,
      images: task.images,
      label: label.trim() || undefined,
      merge,
      ...worker,
    })
    clearSent(branchId, task)
    if (!fromCommitId) showLatest()
  }
  return (
    <FormDialog
      title="Spawn a sub-agent"
      description={`It works in a worktree of its own, with ${fromCommitId ? 'that commit’s' : 'the present'} files and an empty conversation.`}
      action="Spawn"
      valid={task.text.trim() !== ''}
      submit={spawn}
    >
      <TaskField branchId={branchId} task={task} />
      <TextField label="Label" placeholder="Taken from the task" maxLength={100} value={label} onChange={setLabel} />
      <WorkerPickers branchId={branchId} worker={worker} onChange={setWorker} />
      <label className="row">
        <input type="checkbox" checked={merge} onChange={(event) => setMerge(event.target.checked)} />
        Merge when it ends, if there is no conflict
      </label>
    </FormDialog>
  )
}
