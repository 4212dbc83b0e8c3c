import { useState } from 'react'

/**
 * Text that the user is writing, kept under `key` through a closed dialog, a crash and a restart.
 * It is null until they type. Set it to null once it has been used.
 */
export function useKeptText(key: string): [text: string | null, setText: (text: string | null) => void] {
  const name = `unsent ${key}`
  const [state, setState] = useState(() => ({ name, text: localStorage.getItem(name) }))
  function setText(text: string | null): void {
    setState({ name, text })
    if (text === null) localStorage.removeItem(name)
    else localStorage.setItem(name, text)
  }
  return [state.name === name ? state.text : localStorage.getItem(name), setText]
}
