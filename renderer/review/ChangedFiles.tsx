import { FileCheck } from 'lucide-react'
import { useEffect, type ReactNode } from 'react'
import type { DiffScope } from '../../shared/contract/commits.ts'
import { onEvent } from '../host/events.ts'
import { onOutsideChanges } from '../host/outside-changes.ts'
import { useSession } from '../state/session.ts'
import { useOpenShip } from '../dialogs/ship.ts'
import { plural } from '../ui/format.ts'
import { Empty, Loaded } from '../ui/states.tsx'
import { useLoad } from '../ui/use-load.ts'
import { openDiff } from '../dialogs/diff.ts'
import { readDiff } from './contents.ts'
import { FileList } from './FileList.tsx'

/** A scope's files; a click opens the diff. */
export function ChangedFiles({ scope }: { scope: DiffScope }): ReactNode {
  const load = useLoad(JSON.stringify(scope), () => readDiff(scope), ['operations.changed'])
  const { reload } = load
  useEffect(() => onOutsideChanges(reload), [reload])
  useEffect(() => useOpenShip.subscribe(reload), [reload])
  // A running turn's files are listed as it writes them.
  useEffect(
    () =>
      onEvent(({ type, properties }) => {
        if (type === 'commit.changed' && properties.commit.sessionId === useSession.getState().session?.id) reload()
      }),
    [reload],
  )

  return (
    <Loaded load={load}>
      {({ files }) =>
        files.length === 0 ? (
          <Empty icon={FileCheck} title="No changed files" />
        ) : (
          <>
            <h3 className="list-heading">{plural(files.length, 'changed file')}</h3>
            <FileList files={files} tabbable onChoose={(path) => openDiff(scope, path)} />
          </>
        )
      }
    </Loaded>
  )
}
