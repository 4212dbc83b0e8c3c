import type { Connected, ConnectRequest, Machine, Route } from './machines.ts'

/** What a menu item, a shortcut or the command palette can ask the window to do. */
export const windowCommands = {
  'open-folder': { title: 'Open Folder…', accelerator: 'CmdOrCtrl+O' },
  connect: { title: 'Connect to a Machine…', accelerator: null },
  'new-session': { title: 'New Session', accelerator: 'CmdOrCtrl+N' },
  'new-worktree-session': { title: 'New Session in a Worktree', accelerator: 'CmdOrCtrl+Shift+N' },
  'new-scratch-session': { title: 'New Scratch Session', accelerator: null },
  'continue-conversation': { title: 'Continue a Conversation from Another Agent…', accelerator: null },
  'export-markdown': { title: 'Export Session as Markdown…', accelerator: null },
  'export-json': { title: 'Export Session as JSON…', accelerator: null },
  settings: { title: 'Settings…', accelerator: 'CmdOrCtrl+,' },
  palette: { title: 'Command Palette…', accelerator: 'CmdOrCtrl+K' },
  search: { title: 'Search Conversations…', accelerator: 'CmdOrCtrl+Shift+F' },
  'find-in-graph': { title: 'Find in the Graph…', accelerator: 'CmdOrCtrl+F' },
  inbox: { title: 'Needs You', accelerator: 'CmdOrCtrl+I' },
  'show-chat': { title: 'Show Chat', accelerator: 'CmdOrCtrl+1' },
  'show-graph': { title: 'Show Graph', accelerator: 'CmdOrCtrl+2' },
  'show-both': { title: 'Show Chat and Graph', accelerator: 'CmdOrCtrl+3' },
  'toggle-sidebar': { title: 'Toggle Sidebar', accelerator: 'CmdOrCtrl+B' },
  'toggle-details': { title: 'Toggle Details', accelerator: 'CmdOrCtrl+Shift+B' },
  'toggle-terminal': { title: 'Toggle Terminal', accelerator: 'CmdOrCtrl+J' },
  'toggle-preview': { title: 'Toggle Preview', accelerator: 'CmdOrCtrl+Shift+P' },
  'focus-composer': { title: 'Write a Message', accelerator: 'CmdOrCtrl+L' },
  spawn: { title: 'Spawn a Sub-agent…', accelerator: 'CmdOrCtrl+Shift+A' },
  merge: { title: 'Merge Branches…', accelerator: 'CmdOrCtrl+Shift+M' },
  review: { title: 'Review Changes', accelerator: 'CmdOrCtrl+Shift+D' },
  blame: { title: 'Blame a File…', accelerator: 'CmdOrCtrl+P' },
  ship: { title: 'Commit and Ship…', accelerator: 'CmdOrCtrl+Shift+S' },
  undo: { title: 'Undo Last Operation', accelerator: 'CmdOrCtrl+Alt+Z' },
  redo: { title: 'Redo Last Operation', accelerator: 'CmdOrCtrl+Alt+Shift+Z' },
  shortcuts: { title: 'Keyboard Shortcuts', accelerator: 'CmdOrCtrl+/' },
} as const

export type WindowCommand = keyof typeof windowCommands

export type DesktopMessage =
  | { readonly type: 'command'; readonly command: WindowCommand }
  | { readonly type: 'open-directory'; readonly directory: string }
  | { readonly type: 'connect'; readonly request: ConnectRequest }
  | { readonly type: 'machines'; readonly machines: Machine[] }
  | { readonly type: 'open-session'; readonly sessionId: string; readonly branchId: string }
  | { readonly type: 'preview-refused'; readonly wanted: 'window' | 'download'; readonly url: string }

/** With `MACHINE/WORKSPACE`, it names the cookies and storage of that workspace's preview, which last until Pleach quits. */
export const previewPartition = 'preview-'

/** The page posts this `type` to itself with a `machineId` and a `MessagePort`, which the preload script hands on. */
export const connectMessage = 'pleach:connect'

/** What only the desktop can do. The preload script exposes it as `window.desktop`. */
export interface Desktop {
  readonly platform: string
  /** The folder named on the command line, once. */
  takeStartDirectory(): Promise<string | null>
  pickFolder(): Promise<string | null>
  /** Asks where to save; false when the user cancels. */
  saveFile(fileName: string, text: string): Promise<boolean>
  reveal(path: string): Promise<void>
  openInEditor(path: string): Promise<void>
  /** Opens http and https addresses in the browser, and refuses any other. `localhost` is that of the machine. */
  openLink(url: string, machineId?: string): Promise<void>
  /** The other machines. Changes follow as messages. */
  machines(): Promise<Machine[]>
  connect(route: Route, install: boolean): Promise<Connected>
  disconnect(machineId: string): Promise<void>
  onMessage(listener: (message: DesktopMessage) => void): () => void
}
