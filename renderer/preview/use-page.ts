import { useEffect, useState } from 'react'

/** What is used of Electron's `<webview>`. */
export interface PageElement extends HTMLElement {
  goBack(): void
  reload(): void
  canGoBack(): boolean
}

interface PageEvent extends Event {
  readonly url: string
  readonly isMainFrame?: boolean
  readonly errorCode: number
  readonly errorDescription: string
  readonly level: number
  readonly message: string
}

export interface PageState {
  readonly url: string | null
  readonly canGoBack: boolean
  readonly failure: string | null
  readonly console: readonly { readonly isError: boolean; readonly text: string }[]
}

const blank: PageState = { url: null, canGoBack: false, failure: null, console: [] }
const mostMessages = 500
const longestMessage = 2000
/** One load gave way to another, or to a download. */
const aborted = -3

/** Follows a page's address, failures and console. */
export function usePage(element: PageElement | null): PageState {
  const [state, setState] = useState(blank)
  useEffect(() => {
    if (!element) return undefined
    const mounted = new AbortController()
    function on(type: string, change: (event: PageEvent, before: PageState) => Partial<PageState>): void {
      function listener(event: Event): void {
        if ((event as PageEvent).isMainFrame === false) return
        const canGoBack = type.startsWith('did-navigate') && { canGoBack: element?.canGoBack() ?? false }
        setState((before) => ({ ...before, ...canGoBack, ...change(event as PageEvent, before) }))
      }
      element?.addEventListener(type, listener, { signal: mounted.signal })
    }
    on('did-navigate', ({ url }) => ({ url, failure: null, console: [] }))
    on('did-navigate-in-page', ({ url }) => ({ url }))
    on('did-fail-load', ({ errorCode, errorDescription }) =>
      errorCode === aborted ? {} : { failure: `The page did not load: ${errorDescription}.` },
    )
    on('render-process-gone', () => ({ failure: 'The page has crashed.' }))
    on('console-message', ({ level, message }, before) => {
      if (message.includes('Electron Security Warning')) return {}
      const entry = { isError: level === 3, text: message.slice(0, longestMessage) }
      return { console: [...before.console.slice(1 - mostMessages), entry] }
    })
    return () => {
      mounted.abort()
      setState(blank)
    }
  }, [element])
  return state
}
