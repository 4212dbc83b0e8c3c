import { handle } from '../implementer.ts'

export const settings = handle('settings', {
  get: ({ settingsFile }) => ({ ...settingsFile.read(), path: settingsFile.path }),
  set: ({ settingsFile }, { path, value }) => settingsFile.set(path, value),
})
