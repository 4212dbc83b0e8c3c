import { Trash2 } from 'lucide-react'
import { useState, type ReactNode, type SubmitEvent } from 'react'
import { toast } from 'sonner'
import type { AgentInfo } from '../../shared/contract/agents.ts'
import type { Settings } from '../../shared/settings.ts'
import { builtInAgent } from '../../shared/built-in-agent.ts'
import { api } from '../host/api.ts'
import { Button, IconButton } from '../ui/Button.tsx'
import { CopyButton } from '../ui/CopyButton.tsx'
import { attempt } from '../ui/errors.ts'
import { Badge } from '../ui/marks.tsx'
import { Loaded, Spinner } from '../ui/states.tsx'
import { useLoad } from '../ui/use-load.ts'
import { Row, Section } from './rows.tsx'
import { loadAgents, saveSetting } from '../state/settings.ts'

function SignIn({ agent }: { agent: string }): ReactNode {
  const methods = useLoad(agent, () => api.agents.signInMethods({ agent }))
  const [waiting, setWaiting] = useState<AbortController>()
  async function signIn(methodId: string): Promise<void> {
    const cancel = new AbortController()
    setWaiting(cancel)
    try {
      await api.agents.signIn({ agent, methodId }, { signal: cancel.signal })
      toast('Signed in.')
    } catch (error) {
      if (!cancel.signal.aborted) throw error
    } finally {
      setWaiting((now) => (now === cancel ? undefined : now))
    }
  }
  if (waiting) {
    return (
      <div className="settings-nested">
        <Row label="Signing in…" hint="The agent may have opened your browser.">
          <Spinner />
          <Button small onClick={() => waiting.abort()}>
            Cancel
          </Button>
        </Row>
      </div>
    )
  }
  return (
    <div className="settings-nested">
      <Loaded load={methods}>
        {(list) =>
          list.length === 0 ? (
            <Row label="This agent asks for no sign-in." />
          ) : (
            list.map(({ id, name, description, command }) => (
              <Row
                key={id}
                label={name}
                hint={
                  command ? (
                    <>
                      Run <code>{command}</code> in a terminal.
                    </>
                  ) : (
                    description
                  )
                }
              >
                {command ? (
                  <CopyButton text={command} label="Copy the command" />
                ) : (
                  <Button small onClick={() => attempt(signIn(id))}>
                    Use
                  </Button>
                )}
              </Row>
            ))
          )
        }
      </Loaded>
    </div>
  )
}

function AgentRow({ agent, command }: { agent: AgentInfo; command: string[] | undefined }): ReactNode {
  const { id, name, installed, installCommand } = agent
  const [signingIn, setSigningIn] = useState(false)
  const shown = command?.join(' ') ?? (installed ? null : installCommand)
  return (
    <div role="group" aria-label={name}>
      <Row label={name} hint={shown && <code>{shown}</code>}>
        {!command && shown && <CopyButton text={shown} label="Copy the install command" />}
        {installed ? (
          <Button small aria-expanded={signingIn} onClick={() => setSigningIn(!signingIn)}>
            Sign in
          </Button>
        ) : (
          <Badge>Not installed</Badge>
        )}
        {command && (
          <IconButton
            small
            icon={Trash2}
            label={`Remove ${name}`}
            onClick={() => attempt(saveSetting(['agents', id]))}
          />
        )}
      </Row>
      {signingIn && <SignIn agent={id} />}
    </div>
  )
}

/** Splits at spaces outside quotes. A backslash is no escape, as Windows paths are full of them. */
function splitCommand(line: string): string[] {
  const words = line.match(/(?:"[^"]*"|'[^']*'|\S)+/g) ?? []
  return words.map((word) => word.replace(/"([^"]*)"|'([^']*)'/g, '$1$2'))
}

function NewAgent(): ReactNode {
  const [name, setName] = useState('')
  const [command, setCommand] = useState('')
  async function add(event: SubmitEvent): Promise<void> {
    event.preventDefault()
    await saveSetting(['agents', name.trim()], { command: splitCommand(command) })
    setName('')
    setCommand('')
  }
  return (
    <form className="settings-row new-agent" onSubmit={(event) => attempt(add(event))}>
      <input
        className="input"
        aria-label="Agent name"
        placeholder="Name"
        value={name}
        onChange={(event) => setName(event.target.value)}
      />
      <input
        className="input mono"
        aria-label="Agent command"
        placeholder="my-agent --acp"
        value={command}
        onChange={(event) => setCommand(event.target.value)}
      />
      <Button type="submit" disabled={!name.trim() || name.trim() === builtInAgent || !command.trim()}>
        Add
      </Button>
    </form>
  )
}

export function AgentsPage({ settings }: { settings: Settings }): ReactNode {
  // The user may have installed one since the window opened.
  const load = useLoad('agents', loadAgents, ['settings.changed'])
  return (
    <>
      <p className="muted">
        Any agent that speaks the Agent Client Protocol can run a session. Revert, fork and merge work with them all,
        but Pleach cannot guard their paths and commands, or show their context.
      </p>
      <Section title="Agents">
        <Loaded load={load}>
          {(agents) =>
            agents
              .filter(({ id }) => id !== builtInAgent)
              .map((agent) => <AgentRow key={agent.id} agent={agent} command={settings.agents[agent.id]?.command} />)
          }
        </Loaded>
      </Section>
      <Section title="Add your own">
        <NewAgent />
      </Section>
    </>
  )
}
