import { useSyncExternalStore } from 'react'

// Work that outlives its dialog may set the text while a new dialog shows it.
const listeners = new Set<() => void>()

function subscribe(listener: () => void): () => void {
  listeners.add(listener)
  return () => listeners.delete(listener)
}

/**
 * Text that the user is writing, kept under `key` through a closed dialog, a crash and a restart.
 * It is null until they type. Set it to null once it has been used.
 */
export function useKeptText(key: string): [text: string | null, setText: (text: string | null) => void] {
  const name = `unsent ${key}`
  function setText(text: string | null): void {
    if (text === null) localStorage.removeItem(name)
    else localStorage.setItem(name, text)
    for (const listener of listeners) listener()
  }
  return [useSyncExternalStore(subscribe, () => localStorage.getItem(name)), setText]
}
