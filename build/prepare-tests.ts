import { readyElectron } from './runtime.ts'

console.log(`Real-window tests use ${readyElectron(['Xvfb', 'bwrap'])}`)
