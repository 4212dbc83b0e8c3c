import { useEffect, type RefObject } from 'react'

function isText({ key, ctrlKey, metaKey, altKey }: KeyboardEvent): boolean {
  // Space presses the button that has the focus.
  return ctrlKey || metaKey ? key === 'v' : !altKey && /^\S$/u.test(key)
}

/** What is typed or pasted while no field, dialog or menu would take it goes into `box`. */
export function useStrayTyping(box: RefObject<HTMLElement | null>): void {
  useEffect(() => {
    function onKeyDown(event: KeyboardEvent): void {
      if (event.defaultPrevented || !isText(event)) return
      if (!document.querySelector(':read-write:focus, [role=dialog], [role=menu]')) box.current?.focus()
    }
    window.addEventListener('keydown', onKeyDown)
    return () => window.removeEventListener('keydown', onKeyDown)
  }, [box])
}
