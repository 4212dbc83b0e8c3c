import { X } from 'lucide-react'
import type { ReactNode } from 'react'
import { create } from 'zustand'
import { persist } from 'zustand/middleware'
import type { ProjectCommands } from '../../shared/projects.ts'
import { api } from '../host/api.ts'
import { Button, IconButton } from '../ui/Button.tsx'
import { attempt } from '../ui/errors.ts'
import { Notice } from '../ui/marks.tsx'
import { useLoad } from '../ui/use-load.ts'
import './proposed.css'

const labels = [
  ['startCommand', 'Start'],
  ['runCommand', 'Run'],
  ['checkCommand', 'Check'],
] as const

/** The projects whose proposal the user has taken or closed. */
const useAnswered = create<Record<string, true>>()(persist(() => ({}), { name: 'proposals' }))

interface Props {
  projectId: string
  known: { inForce: ProjectCommands; awaitingTrust: readonly unknown[]; problem: string | null }
}

/** For a project that names no command yet: those that its own files suggest. */
export function ProposedCommands({ projectId, known }: Props): ReactNode {
  const isAnswered = useAnswered((answered) => answered[projectId])
  const hasOwn = labels.some(([key]) => known.inForce[key]) || known.awaitingTrust.length > 0 || known.problem
  return isAnswered || hasOwn ? null : <Proposal projectId={projectId} />
}

function Proposal({ projectId }: { projectId: string }): ReactNode {
  const { value } = useLoad(projectId, () => api.projects.proposeCommands({ projectId }), ['operations.changed'])
  const shown = labels.filter(([key]) => value?.[key])
  if (!value || shown.length === 0) return null
  const close = (): void => void useAnswered.setState({ [projectId]: true })
  async function accept(): Promise<void> {
    const { settings } = await api.projects.settings({ projectId })
    await api.projects.saveSettings({ projectId, settings: { ...settings, ...value } })
    close()
  }
  const actions = (
    <>
      <Button small onClick={() => attempt(accept())}>
        Use these
      </Button>
      <IconButton small icon={X} label="Dismiss the suggestion" onClick={close} />
    </>
  )
  return (
    <Notice action={actions}>
      <div className="proposed-commands">
        This project’s files suggest:
        {shown.map(([key, label]) => (
          <span key={key}>
            <span className="muted">{label}</span> <code>{value[key]}</code>
          </span>
        ))}
      </div>
    </Notice>
  )
}
