import { useState, type ReactNode } from 'react'
import { api } from '../host/api.ts'
import { FormDialog } from '../dialogs/FormDialog.tsx'
import { Field, TextField } from '../ui/Field.tsx'
import { Failure } from '../ui/states.tsx'
import { useLoad } from '../ui/use-load.ts'

export function NewWorktreeDialog({ projectId }: { projectId: string }): ReactNode {
  const [name, setName] = useState('')
  const [base, setBase] = useState('')
  const [command, setCommand] = useState('')
  const refs = useLoad(projectId, () => api.projects.refs({ projectId }))
  const create = (): Promise<unknown> =>
    api.worktrees.create({
      projectId,
      name: name.trim() || undefined,
      base: base || undefined,
      startCommand: command.trim() || undefined,
    })
  return (
    <FormDialog
      title="New worktree"
      description="A checkout on a branch of its own, outside the project’s folder."
      action="Create"
      submit={create}
    >
      <TextField label="Name" placeholder="A random name" maxLength={200} value={name} onChange={setName} />
      <Field label="Start from">
        {(id) => (
          <select id={id} className="input" value={base} onChange={(event) => setBase(event.target.value)}>
            <option value="">HEAD</option>
            {[...new Set(refs.value)].map((ref) => (
              <option key={ref}>{ref}</option>
            ))}
          </select>
        )}
      </Field>
      {refs.error !== undefined && <Failure error={refs.error} retry={refs.reload} />}
      <TextField
        label="Start command"
        hint="Runs after the project’s own start command, and again after a reset."
        className="mono"
        placeholder="None"
        value={command}
        onChange={setCommand}
      />
    </FormDialog>
  )
}
