import { ChevronRight, FlaskConical, FolderOpen, KeyRound, Server, Sprout, type LucideIcon } from 'lucide-react'
import type { ReactNode } from 'react'
import { shortcutOf } from '../ui/accelerators.ts'
import { openDialog } from '../dialogs/current.ts'
import { newScratchSession } from '../actions/sessions.ts'
import { useSettings } from '../state/settings.ts'
import { useAttempt } from '../ui/errors.ts'
import { Logo } from '../ui/Logo.tsx'
import { Notice } from '../ui/marks.tsx'
import { Spinner } from '../ui/states.tsx'
import { openSample, pickFolder } from '../actions/projects.ts'
import './welcome.css'

function Choice({
  icon: Icon,
  title,
  text,
  run,
}: {
  icon: LucideIcon
  title: string
  text: string
  run: () => unknown
}): ReactNode {
  const [busy, start] = useAttempt()
  return (
    <button type="button" disabled={busy} onClick={() => start(() => Promise.try(run))}>
      <span className="welcome-icon">{busy ? <Spinner /> : <Icon />}</span>
      <span className="grow">
        <strong>{title}</strong>
        <span className="muted small">{text}</span>
      </span>
      <ChevronRight className="muted" />
    </button>
  )
}

export function Welcome(): ReactNode {
  const { defaultModel, problem } = useSettings()
  return (
    <div className="welcome">
      <Logo size={40} />
      <div>
        <h1>Welcome to Pleach</h1>
        <p className="muted">Run coding agents side by side, merge their work, and take back any turn exactly.</p>
      </div>
      {problem && <Notice tone="danger">{problem}</Notice>}
      <div className="welcome-choices">
        <Choice icon={FolderOpen} title="Open a folder" text="A git repository, or any other folder" run={pickFolder} />
        <Choice
          icon={Sprout}
          title="Try the sample project"
          text="A few steps that need no model and no key"
          run={openSample}
        />
        <Choice
          icon={FlaskConical}
          title="Start a scratch session"
          text="An empty repository for a quick idea"
          run={newScratchSession}
        />
        <Choice
          icon={Server}
          title="Connect to a machine"
          text="Run agents on a server or in a container"
          run={() => openDialog({ type: 'connect' })}
        />
        <Choice
          icon={KeyRound}
          title="Set up a model"
          text={
            defaultModel
              ? `New sessions use ${defaultModel}`
              : 'Anthropic, OpenAI, Google, Ollama or a compatible server'
          }
          run={() => openDialog({ type: 'settings', page: 'providers' })}
        />
      </div>
      <p className="muted small">
        <kbd>{shortcutOf('palette')}</kbd> finds every command
      </p>
    </div>
  )
}
