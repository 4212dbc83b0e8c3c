import { implement } from '@orpc/server'
import { contract } from '../../shared/contract/index.ts'
import type { HostContext } from './compose.ts'

export const implementer = implement(contract).$context<HostContext>()
