import { z } from 'zod'

/** Why no sandbox can start here, and how to mend that. Both are whole sentences; a command stands in backticks. */
export const NoSandbox = z.object({ problem: z.string(), remedy: z.string() })
export type NoSandbox = z.infer<typeof NoSandbox>
