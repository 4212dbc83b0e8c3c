import { Plus, X } from 'lucide-react'
import { useState, type ReactNode } from 'react'
import { showLatest } from '../actions/chat.ts'
import { api } from '../host/api.ts'
import { FormDialog } from '../dialogs/FormDialog.tsx'
import { Button, IconButton } from '../ui/Button.tsx'
import { clearSent, useDraft } from '../state/drafts.ts'
import { TaskField, WorkerPickers, type Worker } from './TaskFields.tsx'

const fewest = 2
const most = 16

export function BestOfDialog({ branchId }: { branchId: string }): ReactNode {
  const task = useDraft(branchId)
  const [attempts, setAttempts] = useState<Worker[]>([{}, {}])
  async function start(): Promise<void> {
    await api.turns.bestOf({ branchId, prompt: task.text, images: task.images, attempts })
    clearSent(branchId, task)
    showLatest()
  }
  return (
    <FormDialog
      title="Best of N"
      description="Give one task to several sub-agents, then compare their work and merge the best."
      action={`Start ${attempts.length} attempts`}
      valid={task.text.trim() !== ''}
      submit={start}
    >
      <TaskField branchId={branchId} task={task} />
      {attempts.map((worker, index) => (
        <div key={index} className="row" role="group" aria-label={`Attempt ${index + 1}`}>
          <span className="muted small attempt-number">{index + 1}</span>
          <WorkerPickers
            branchId={branchId}
            worker={worker}
            onChange={(next) => setAttempts(attempts.with(index, next))}
          />
          <span className="grow" />
          <IconButton
            small
            icon={X}
            label="Remove attempt"
            disabled={attempts.length <= fewest}
            onClick={() => setAttempts(attempts.toSpliced(index, 1))}
          />
        </div>
      ))}
      <div>
        <Button
          small
          variant="ghost"
          icon={Plus}
          data-repeats
          disabled={attempts.length >= most}
          onClick={() => setAttempts([...attempts, {}])}
        >
          Add an attempt
        </Button>
      </div>
    </FormDialog>
  )
}
