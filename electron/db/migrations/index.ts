import { projects } from './001-projects.ts'
import { processes } from './002-processes.ts'
import { graph } from './003-graph.ts'
import { reviewDrafts } from './004-review-drafts.ts'
import { unsent } from './005-unsent.ts'

/** A migration's number is its place here, and the format version after it. A released one never changes. */
export const migrations: readonly string[] = [projects, processes, graph, reviewDrafts, unsent]
