import { Command } from 'cmdk'
import { CornerLeftUp, Folder, FolderGit2, FolderOpen } from 'lucide-react'
import { useState, type ReactNode } from 'react'
import { closeDialog, useDialog } from '../dialogs/current.ts'
import { apiOf } from '../host/api.ts'
import { machineName } from '../state/machines.ts'
import { useAttempt } from '../ui/errors.ts'
import { Empty, Failure, Loading, Spinner } from '../ui/states.tsx'
import { useLoad } from '../ui/use-load.ts'
import { Finder } from './Finder.tsx'

interface FolderProps {
  machineId: string
  pick: (directory: string) => Promise<void>
}

/** Picks a folder on another machine. What follows the last slash narrows the list. */
export default function FolderDialog({ machineId, pick }: FolderProps): ReactNode {
  const [typed, setTyped] = useState('~/')
  const [, within = '', start = ''] = /^(.*[/\\])?(.*)$/s.exec(typed) ?? []
  const { value, error, reload } = useLoad(within, () => apiOf(machineId).host.folders({ directory: within || '~' }))
  const [busy, attempt] = useAttempt()
  const name = machineName(machineId)

  const enter = (directory: string): void => setTyped(directory.replace(/\/?$/, '/'))
  async function open(directory: string): Promise<void> {
    const request = useDialog.getState()
    await pick(directory)
    if (useDialog.getState() === request) closeDialog()
  }
  const folders = (value?.folders ?? [])
    .filter((folder) =>
      start ? folder.name.toLowerCase().includes(start.toLowerCase()) : !folder.name.startsWith('.'),
    )
    .toSorted((a, b) => Number(b.name === start) - Number(a.name === start))

  function emptyState(): ReactNode {
    if (error !== undefined) return <Failure error={error} retry={reload} />
    if (!value) return <Loading />
    if (!start || folders.length > 0) return null
    return <Empty title="No such folder">{value.more && 'Not all are listed. End its whole name with a slash.'}</Empty>
  }
  return (
    <Finder
      title={`Open a folder on ${name}`}
      placeholder={`A path on ${name}`}
      query={typed}
      onQuery={setTyped}
      empty={emptyState()}
    >
      {value && !start && (
        <>
          <Command.Item value={`open ${value.directory}`} onSelect={() => busy || attempt(() => open(value.directory))}>
            {busy ? <Spinner /> : <FolderOpen />}
            <span className="grow truncate">Open {value.directory}</span>
            <span className="muted small">on {name}</span>
          </Command.Item>
          {value.parent !== null && (
            <Command.Item value={`leave ${value.directory}`} onSelect={() => enter(value.parent ?? '/')}>
              <CornerLeftUp />
              Up one folder
            </Command.Item>
          )}
        </>
      )}
      {folders.map((folder) => (
        <Command.Item key={folder.directory} value={folder.directory} onSelect={() => enter(folder.directory)}>
          {folder.isRepository ? <FolderGit2 /> : <Folder />}
          <span className="truncate">{folder.name}</span>
        </Command.Item>
      ))}
    </Finder>
  )
}
