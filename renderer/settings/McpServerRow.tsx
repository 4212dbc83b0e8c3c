import { ChevronRight, RotateCw, Trash2 } from 'lucide-react'
import { useEffect, useState, type ReactNode } from 'react'
import type { McpServerInfo } from '../../shared/contract/mcp.ts'
import { mcpStates, mcpSummary, type McpState } from '../../shared/mcp.ts'
import type { Workspace } from '../../shared/projects.ts'
import { openDialog } from '../dialogs/current.ts'
import { api, openLink } from '../host/api.ts'
import { Button, IconButton } from '../ui/Button.tsx'
import { confirm } from '../ui/confirm.tsx'
import { CopyButton } from '../ui/CopyButton.tsx'
import { attempt } from '../ui/errors.ts'
import { Badge, type Tone } from '../ui/marks.tsx'
import { Output } from '../ui/Output.tsx'
import { Segmented } from '../ui/Segmented.tsx'
import { Loaded, Spinner } from '../ui/states.tsx'
import { useLoad } from '../ui/use-load.ts'
import { InputRow, Row } from './rows.tsx'

interface Named {
  workspaceId: string
  name: string
}

const tones: Partial<Record<McpState, Tone>> = {
  ready: 'success',
  starting: 'accent',
  failed: 'danger',
  'signed-out': 'warning',
  untrusted: 'warning',
}
const logMs = 1000

function Log({ workspaceId, name }: Named): ReactNode {
  const load = useLoad(`${workspaceId} ${name}`, () => api.mcp.log({ workspaceId, name }))
  const { reload, value } = load
  // A chatty server would flood the event stream.
  useEffect(() => {
    const timer = setInterval(reload, logMs)
    return () => clearInterval(timer)
  }, [reload])
  return (
    <Loaded load={load}>{() => <Output label={`Log of ${name}`} text={value || 'It has not been started.'} />}</Loaded>
  )
}

function Offers({ server: { tools, prompts, state } }: { server: McpServerInfo }): ReactNode {
  const all = [...tools, ...prompts.map(({ name, hint, description }) => ({ name: `/${name} ${hint}`, description }))]
  if (all.length === 0)
    return <p className="muted small">{state === 'ready' ? 'It has no tools.' : 'They are listed while it runs.'}</p>
  return (
    <dl className="mcp-offers small">
      {all.map(({ name, description }) => (
        <div key={name}>
          <dt className="mono truncate" title={name}>
            {name}
          </dt>
          <dd className="muted truncate" title={description}>
            {description}
          </dd>
        </div>
      ))}
    </dl>
  )
}

function Details({ server, named, signIn }: { server: McpServerInfo; named: Named; signIn: () => void }): ReactNode {
  const [view, setView] = useState<'tools' | 'log'>(server.state === 'failed' ? 'log' : 'tools')
  const { name } = named
  async function remove(): Promise<void> {
    const question = {
      title: `Remove ${name}?`,
      text: 'Its entry is deleted from your settings. To keep it, turn it off.',
      action: 'Remove',
      danger: true,
    }
    if (await confirm(question)) await api.mcp.remove({ name })
  }
  return (
    <div className="settings-nested mcp-details">
      <div className="row">
        <Segmented
          label={`About ${name}`}
          value={view}
          onChange={setView}
          options={[
            { value: 'tools', label: 'Tools' },
            { value: 'log', label: 'Log' },
          ]}
        />
        <span className="grow" />
        {server.signIn === 'possible' && server.state !== 'signed-out' && (
          <Button small onClick={signIn}>
            Sign in
          </Button>
        )}
        {server.signIn && server.signIn !== 'possible' && (
          <Button small onClick={() => attempt(api.mcp.signOut(named))}>
            Sign out
          </Button>
        )}
        {server.source === 'pleach' && (
          <IconButton small icon={Trash2} label={`Remove ${name}`} onClick={() => attempt(remove())} />
        )}
      </div>
      {view === 'tools' ? <Offers server={server} /> : <Log {...named} />}
    </div>
  )
}

function useSignIn(named: Named): { waiting?: { url: string; cancel: AbortController }; signIn: () => void } {
  const [waiting, setWaiting] = useState<{ url: string; cancel: AbortController }>()
  async function signIn(): Promise<void> {
    const { url } = await api.mcp.signIn(named)
    const cancel = new AbortController()
    setWaiting({ url, cancel })
    // Where no browser opens, the link can still be copied.
    attempt(openLink(url))
    try {
      await api.mcp.finishSignIn(named, { signal: cancel.signal })
    } catch (error) {
      if (!cancel.signal.aborted) throw error
    } finally {
      setWaiting((now) => (now?.cancel === cancel ? undefined : now))
    }
  }
  return { waiting, signIn: () => attempt(signIn()) }
}

export function McpServerRow({ server, workspace }: { server: McpServerInfo; workspace: Workspace }): ReactNode {
  const { name, state, target, note, canSwitch } = server
  const named = { workspaceId: workspace.id, name }
  const [open, setOpen] = useState(false)
  const { waiting, signIn } = useSignIn(named)
  const restart = (): void => attempt(api.mcp.restart(named))
  return (
    <div role="group" aria-label={name}>
      <div className="settings-row mcp-server">
        <button type="button" className="grow row" aria-expanded={open} onClick={() => setOpen(!open)}>
          <ChevronRight className="chevron" />
          <span className="grow">
            <span className="row">
              <span className="truncate">{name}</span>
              <Badge tone={tones[state]}>{mcpStates[state]}</Badge>
              {state === 'ready' && <span className="muted small truncate">{mcpSummary(server)}</span>}
            </span>
            <span className="mcp-target mono muted small truncate" title={target}>
              {target}
            </span>
          </span>
        </button>
        {state === 'signed-out' && !waiting && (
          <Button small onClick={signIn}>
            Sign in
          </Button>
        )}
        {state === 'untrusted' && (
          <Button
            small
            onClick={() => openDialog({ type: 'settings', page: 'project', projectId: workspace.projectId })}
          >
            Review
          </Button>
        )}
        {state === 'stopped' && (
          <Button small onClick={restart}>
            Start
          </Button>
        )}
        {['ready', 'starting', 'failed'].includes(state) && (
          <IconButton small icon={RotateCw} label={`Restart ${name}`} onClick={restart} />
        )}
        {canSwitch && (
          <button
            type="button"
            role="switch"
            className="switch"
            aria-label={`Use ${name}`}
            aria-checked={state !== 'off'}
            onClick={() => attempt(api.mcp.setEnabled({ name, enabled: state === 'off' }))}
          />
        )}
      </div>
      {note && state !== 'untrusted' && (
        <p className={`mcp-note small ${state === 'failed' ? 'settings-refusal' : 'muted'}`}>{note}</p>
      )}
      {waiting && (
        <div className="settings-nested">
          <Row label="Signing in…" hint="Go on in your browser.">
            <Spinner />
            <CopyButton text={waiting.url} label="Copy the link" />
            <Button small onClick={() => waiting.cancel.abort()}>
              Cancel
            </Button>
          </Row>
          <InputRow
            label="The browser’s last address"
            hint="Paste it if that page does not load, as with a project on another machine."
            placeholder="http://127.0.0.1:…"
            value=""
            onlyOnEnter
            save={(redirect) => api.mcp.finishSignIn({ ...named, redirect })}
          />
        </div>
      )}
      {open && <Details server={server} named={named} signIn={signIn} />}
    </div>
  )
}
