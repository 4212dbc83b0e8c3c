const changes = new EventTarget()

/** The user has been in another program or in the terminal, and no event tells what they did to files or to git. */
export function suspectOutsideChanges(): void {
  changes.dispatchEvent(new Event('suspected'))
}

export function onOutsideChanges(listener: () => void): () => void {
  changes.addEventListener('suspected', listener)
  return () => changes.removeEventListener('suspected', listener)
}
