import { toast } from 'sonner'
import { create } from 'zustand'
import type { EventProperties } from '../../shared/events.ts'
import { api } from '../host/api.ts'
import { onEvent } from '../host/events.ts'
import { formatBytes, plural } from '../ui/format.ts'

interface CleanUp extends EventProperties<'storage.progress'> {
  readonly cancel: () => void
}

/** The clean-up that this window asked for. It goes on when the settings are closed. */
export const useCleanUp = create<CleanUp | null>(() => null)

export async function cleanUp(): Promise<void> {
  const stop = new AbortController()
  const show = (progress: EventProperties<'storage.progress'>): void =>
    useCleanUp.setState({ ...progress, cancel: () => stop.abort() }, true)
  const stopListening = onEvent((event) => event.type === 'storage.progress' && show(event.properties))
  show({ text: 'Starting', done: 0, total: 1 })
  try {
    const { expired, freedBytes } = await api.storage.clean({}, { signal: stop.signal })
    toast(`Freed ${formatBytes(freedBytes)}. ${expired > 0 ? plural(expired, 'old backup') : 'No backup'} expired.`)
  } catch (error) {
    if (!stop.signal.aborted) throw error
    toast('Cancelled the clean-up. The next one does the rest.')
  } finally {
    stopListening()
    useCleanUp.setState(null, true)
  }
}
