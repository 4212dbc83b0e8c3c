import { useState, type ReactNode } from 'react'
import type { ConnectRequest, Route } from '../../shared/machines.ts'
import { connectAndOpen } from '../actions/machines.ts'
import { FormDialog } from '../dialogs/FormDialog.tsx'
import { TextField } from '../ui/Field.tsx'
import { Notice } from '../ui/marks.tsx'
import { Segmented } from '../ui/Segmented.tsx'

const kinds = [
  { value: 'ssh', label: 'SSH' },
  { value: 'via', label: 'Another command' },
] as const

const fields = {
  ssh: {
    label: 'Destination',
    placeholder: 'me@box',
    hint: 'Your own ssh connects, with its config, keys and jump hosts.',
  },
  via: {
    label: 'Command',
    placeholder: 'docker exec -i box',
    hint: 'Any prefix that runs a command there and passes on its input.',
  },
}

interface ConnectProps {
  request?: ConnectRequest
  /** Why the request's machine needs this version installed. */
  offer?: string
  /** Why the request failed. */
  problem?: string
}

export default function ConnectDialog({ request, offer, problem }: ConnectProps): ReactNode {
  const [kind, setKind] = useState<Route['kind']>(request?.route.kind ?? 'ssh')
  const [target, setTarget] = useState(request?.route.target ?? '')
  const [names, setNames] = useState(request?.route.sendEnv.join(' ') ?? '')
  const [hasTried, setTried] = useState(false)
  const route = { kind, target: target.trim(), sendEnv: names.split(/[\s,]+/).filter(Boolean) }
  // The offer and the folder are for the machine that was asked for, and for no other.
  const isSame = kind === request?.route.kind && route.target === request.route.target
  const installs = isSame && offer !== undefined
  function connect(): Promise<void> {
    setTried(true)
    return connectAndOpen(
      { route: { ...route, from: request?.route.from }, directory: isSame ? request.directory : null },
      installs,
    )
  }
  return (
    <FormDialog
      title="Connect to a machine"
      description="Its projects join the sidebar, and its agents go on when this window closes."
      action={installs ? 'Install and connect' : 'Connect'}
      valid={route.target !== ''}
      submit={connect}
    >
      <div>
        <Segmented label="Connect through" value={kind} options={kinds} onChange={setKind} />
      </div>
      <TextField {...fields[kind]} autoFocus className="mono" spellCheck={false} value={target} onChange={setTarget} />
      <TextField
        label="Variables to send"
        placeholder="None"
        hint="Names, such as ANTHROPIC_API_KEY. No other variable or key leaves this machine."
        className="mono"
        spellCheck={false}
        value={names}
        onChange={setNames}
      />
      {installs && <Notice>{offer} Pleach can install it in your home there, under ~/.local/lib/pleach.</Notice>}
      {problem && !hasTried && (
        <div role="alert">
          <Notice tone="danger">{problem}</Notice>
        </div>
      )}
    </FormDialog>
  )
}
