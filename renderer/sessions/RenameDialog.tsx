import { useState, type ReactNode } from 'react'
import { api } from '../host/api.ts'
import { FormDialog } from '../dialogs/FormDialog.tsx'

export function RenameDialog({ sessionId, title }: { sessionId: string; title: string }): ReactNode {
  const [name, setName] = useState(title)
  return (
    <FormDialog
      title="Rename session"
      action="Rename"
      valid={name.trim() !== ''}
      submit={() => api.sessions.update({ sessionId, title: name })}
    >
      <input
        className="input"
        aria-label="Title"
        maxLength={200}
        value={name}
        onChange={(event) => setName(event.target.value)}
      />
    </FormDialog>
  )
}
