import type { ReactNode } from 'react'
import { builtInAgent } from '../../shared/built-in-agent.ts'
import { useSession } from '../state/session.ts'
import { useSettings } from '../state/settings.ts'
import { Field } from '../ui/Field.tsx'
import { AgentPicker } from './AgentPicker.tsx'
import { Attachments } from './Attachments.tsx'
import { changeDraft, isCommand, type Message } from '../state/drafts.ts'
import { ModelPicker } from './ModelPicker.tsx'
import { useOffer } from './use-offer.ts'

/** Who does a task. What is left out is as on the parent branch. */
export interface Worker {
  agent?: string
  model?: string
}

/** The task is the branch's draft, so closing the dialog loses nothing. As in the composer, Enter sends. */
export function TaskField({ branchId, task }: { branchId: string; task: Message }): ReactNode {
  return (
    <>
      <Field label="Task">
        {(id) => (
          <textarea
            id={id}
            className={isCommand(task) ? 'input mono' : 'input'}
            rows={4}
            placeholder="Describe the work, or start with ! to run a command"
            value={task.text}
            onChange={(event) => changeDraft(branchId, { text: event.target.value })}
            onKeyDown={(event) => {
              if (event.key !== 'Enter' || event.shiftKey || event.nativeEvent.isComposing) return
              event.preventDefault()
              event.currentTarget.form?.requestSubmit()
            }}
          />
        )}
      </Field>
      <Attachments branchId={branchId} images={task.images} />
    </>
  )
}

export function WorkerPickers({
  branchId,
  worker,
  onChange,
}: {
  branchId: string
  worker: Worker
  onChange: (worker: Worker) => void
}): ReactNode {
  const parent = useSession(({ branches }) => branches.find(({ id }) => id === branchId))
  const { settings, defaultModel } = useSettings()
  const agent = worker.agent ?? parent?.agent ?? settings?.agent ?? builtInAgent
  const offered = useOffer(parent, agent).value?.options.find(({ id }) => id === 'model')
  return (
    <div className="row worker">
      <AgentPicker
        agent={agent}
        onChange={(chosen) => onChange(chosen === agent ? { ...worker, agent } : { agent: chosen })}
      />
      {offered && (
        <ModelPicker
          option={offered}
          model={worker.model ?? offered.current}
          onChange={(model) => onChange({ ...worker, model })}
        />
      )}
      {agent === builtInAgent && (
        <ModelPicker
          model={worker.model ?? parent?.model ?? defaultModel}
          onChange={(model) => onChange({ ...worker, model })}
        />
      )}
    </div>
  )
}
