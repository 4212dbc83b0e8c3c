import { useEffect, type ReactNode } from 'react'
import { gigabyte, type Settings } from '../../shared/settings.ts'
import { api } from '../host/api.ts'
import { Button } from '../ui/Button.tsx'
import { attempt } from '../ui/errors.ts'
import { formatBytes } from '../ui/format.ts'
import { Loaded, Spinner } from '../ui/states.tsx'
import { useLoad } from '../ui/use-load.ts'
import { cleanUp, useCleanUp } from './clean-up.ts'
import { LimitSections, type LimitTable } from './LimitSections.tsx'
import { Row, Section } from './rows.tsx'

const table: LimitTable = {
  Backups: [
    {
      path: ['limits', 'keepDays'],
      label: 'Keep backups for',
      hint: 'An older turn can no longer be reverted.',
      unit: 'days',
    },
    { path: ['limits', 'storeGigabytes'], label: 'Size of a project’s backups', unit: 'GB' },
  ],
  Worktrees: [
    {
      path: ['limits', 'trashDays'],
      label: 'Keep the trash for',
      hint: 'It holds the ignored folders of removed worktrees.',
      unit: 'days',
    },
    { path: ['limits', 'trashGigabytes'], label: 'Size of the trash', unit: 'GB' },
    {
      path: ['limits', 'spares'],
      label: 'Spare worktrees',
      hint: 'Kept ready, so that a new one opens quickly.',
      wholeFrom: 0,
    },
    { path: ['limits', 'spareGigabytes'], label: 'Size of the spares', unit: 'GB' },
    {
      path: ['limits', 'dependencyGigabytes'],
      label: 'Size of copied dependencies',
      hint: 'A worktree that would go over it gets no copy.',
      unit: 'GB',
    },
  ],
}

function Usage({ label, bytes, gigabytes }: { label: string; bytes: number; gigabytes: number }): ReactNode {
  return (
    <Row label={label}>
      <span className="settings-usage muted small">
        {bytes > 0 ? `${formatBytes(bytes)} of ${gigabytes} GB` : 'Empty'}
      </span>
      <progress aria-label={label} value={bytes} max={gigabytes * gigabyte} />
    </Row>
  )
}

/** One button starts and cancels, so that the keyboard's focus stays on it. */
function CleanUpControl(): ReactNode {
  const running = useCleanUp()
  return (
    <>
      {running && <Spinner />}
      <span className="truncate muted small" role="status">
        {running && `${running.text} (${running.done + 1} of ${running.total})`}
      </span>
      <Button small onClick={running ? running.cancel : () => attempt(cleanUp())}>
        {running ? 'Cancel' : 'Clean up now'}
      </Button>
    </>
  )
}

export function StoragePage({ settings }: { settings: Settings }): ReactNode {
  const { storeGigabytes, trashGigabytes, spareGigabytes, dependencyGigabytes } = settings.limits
  // Turns and removals go on while the page is open.
  const usage = useLoad('usage', () => api.storage.usage(), ['operations.changed'])
  const { reload } = usage
  useEffect(() => useCleanUp.subscribe((running) => running ?? reload()), [reload])
  return (
    <>
      <Section title="In use" aside={<CleanUpControl />}>
        <Loaded load={usage}>
          {({ projects, trashBytes, spareBytes, dependencyBytes, sandboxBytes }) => (
            <>
              {projects.map(({ projectId, name, bytes }) => (
                <Usage key={projectId} label={`Backups of ${name}`} bytes={bytes} gigabytes={storeGigabytes} />
              ))}
              <Usage label="Trash" bytes={trashBytes} gigabytes={trashGigabytes} />
              <Usage label="Spares" bytes={spareBytes} gigabytes={spareGigabytes} />
              <Usage label="Copied dependencies" bytes={dependencyBytes} gigabytes={dependencyGigabytes} />
              <Row label="Sandbox caches">
                <span className="settings-usage muted small">
                  {sandboxBytes > 0 ? formatBytes(sandboxBytes) : 'Empty'}
                </span>
              </Row>
            </>
          )}
        </Loaded>
      </Section>
      <LimitSections table={table} settings={settings} />
    </>
  )
}
