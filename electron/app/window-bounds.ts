import { existsSync, readFileSync, renameSync, writeFileSync } from 'node:fs'
import { join } from 'node:path'
import { app, screen, type BrowserWindow, type Rectangle } from 'electron'

interface Placement {
  readonly bounds: Partial<Rectangle>
  readonly maximized: boolean
}

const firstPlacement: Placement = { bounds: { width: 1440, height: 900 }, maximized: false }

function placementFile(): string {
  return join(app.getPath('userData'), 'placement.json')
}

/** Where the window was last, unless that screen is gone. */
export function lastPlacement(): Placement {
  if (!existsSync(placementFile())) return firstPlacement
  try {
    const { bounds, maximized } = JSON.parse(readFileSync(placementFile(), 'utf8')) as Placement & { bounds: Rectangle }
    return overlaps(bounds, screen.getDisplayMatching(bounds).workArea) ? { bounds, maximized } : firstPlacement
  } catch (error) {
    console.error(`Ignoring ${placementFile()}`, error)
    return firstPlacement
  }
}

export function savePlacement(window: BrowserWindow): void {
  const placement: Placement = { bounds: window.getNormalBounds(), maximized: window.isMaximized() }
  try {
    writeFileSync(`${placementFile()}.new`, JSON.stringify(placement))
    renameSync(`${placementFile()}.new`, placementFile())
  } catch (error) {
    // A full disk must not keep the window from closing.
    console.error(`Cannot save ${placementFile()}`, error)
  }
}

function overlaps(a: Rectangle, b: Rectangle): boolean {
  return a.x < b.x + b.width && b.x < a.x + a.width && a.y < b.y + b.height && b.y < a.y + a.height
}
