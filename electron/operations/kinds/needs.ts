import type { Db } from '../../db/database.ts'
import type { Operations } from '../run.ts'

export type KindNeeds = { readonly db: Db; readonly operations: Operations }
