import { Trash2 } from 'lucide-react'
import { useState, type ReactNode } from 'react'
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
import { NewEntryForm } from './NewEntryForm.tsx'
import { Row, Section } from './rows.tsx'
import { loadAgents, saveSetting, useSettings } from '../state/settings.ts'
import { readCommand, showCommand } from './typed-command.ts'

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
  const shown = command ? showCommand(command) : installed ? null : installCommand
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
          <IconButton small icon={Trash2} label={`Remove ${name}`} onClick={() => attempt(removeAgent(id))} />
        )}
      </Row>
      {signingIn && <SignIn agent={id} />}
    </div>
  )
}

async function addAgent(name: string, line: string): Promise<void> {
  const isSame = (other: string): boolean => other.toLowerCase() === name.toLowerCase()
  const namesake = (await loadAgents()).find((agent) => isSame(agent.id) || isSame(agent.name))
  if (namesake) throw new Error(`The agent ${namesake.name} has that name. Choose another.`)
  await saveSetting(['agents', name], { command: readCommand(line) })
}

/** New sessions must not be left with an agent that is gone. */
async function removeAgent(id: string): Promise<void> {
  await saveSetting(['agents', id])
  const isLeft = (await loadAgents()).some((agent) => agent.id === id)
  if (!isLeft && useSettings.getState().settings?.agent === id) await saveSetting(['agent'])
}

export function AgentsPage({ settings }: { settings: Settings }): ReactNode {
  // The user may have installed one since the window opened.
  const load = useLoad('agents', loadAgents, ['settings.changed'])
  return (
    <>
      <p className="muted">
        Any agent that speaks the Agent Client Protocol can run a session. Revert, fork and merge work with them all,
        and in Auto Pleach lends them a shell in the sandbox. They themselves run outside it, and keep their own
        context.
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
        <NewEntryForm labels={['Agent name', 'Agent command']} placeholder="my-agent --acp" add={addAgent} />
      </Section>
    </>
  )
}
