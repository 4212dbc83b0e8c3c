// How the screenshot tool and the Electron process that it starts talk: through two files in a folder of their own.

/** The switch that starts the app as that process, with the folder as its value. */
export const visitSwitch = 'visit-page'
export const visitFiles = { request: 'request.json', report: 'report.json' }

export interface VisitRequest {
  readonly url: string
  /** All that the page may reach, on loopback. */
  readonly ports: readonly number[]
  readonly width: number
  readonly height: number
  readonly scroll: number
  readonly waitMs: number
}

export interface VisitReport {
  /** Why the page did not load, or not to its end. */
  readonly failure: string | null
  readonly url: string
  readonly title: string
  readonly text: string
  readonly pageHeight: number
  readonly console: readonly string[]
  /** In base 64. */
  readonly jpeg: string | null
}
