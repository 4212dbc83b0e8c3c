import { aroundCalls } from './around-calls.ts'
import * as areas from './handlers/index.ts'
import { implementer } from './implementer.ts'

export const router = implementer.use(aroundCalls).router({ ...areas })
