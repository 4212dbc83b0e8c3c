import { app, BrowserWindow, Notification } from 'electron'
import type { InboxItem } from '../../shared/sessions.ts'
import { tellWindow } from './window.ts'

const headings: Record<InboxItem['kind'], string> = {
  approval: 'Needs your approval',
  failed: 'Failed',
  finished: 'Finished',
}

/** How many items each machine has. */
const counts = new Map<Notifications, number>()

/** Tells a user who is looking elsewhere about each new item of a machine's inbox, once. */
export class Notifications {
  #known = new Set<string>()
  readonly #shown = new Map<string, Notification>()

  /** Takes the inbox as it is, without announcing anything. */
  remember(items: readonly InboxItem[]): void {
    this.#known = new Set(items.map(({ id }) => id))
    counts.set(this, items.length)
    app.setBadgeCount(counts.values().reduce((sum, count) => sum + count))
    for (const [id, notification] of this.#shown) {
      if (this.#known.has(id)) continue
      notification.close()
      this.#shown.delete(id)
    }
  }

  announce(items: readonly InboxItem[]): void {
    const news = items.filter(({ id }) => !this.#known.has(id))
    this.remember(items)
    if (BrowserWindow.getFocusedWindow()) return
    for (const { id, kind, sessionId, sessionTitle, branchId, branchLabel, text, approval } of news) {
      const heading = approval?.kind === 'question' ? 'Has a question' : headings[kind]
      const name = branchLabel ? `${branchLabel} · ${sessionTitle}` : sessionTitle
      const notification = new Notification({ title: `${heading}: ${name}`, body: text.slice(0, 200) })
      notification.on('click', () => tellWindow({ type: 'open-session', sessionId, branchId }))
      notification.show()
      this.#shown.set(id, notification)
    }
  }
}
