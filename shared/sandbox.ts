import { z } from 'zod'

/** Why no sandbox can start here, and how to mend that. Both are whole sentences; a command stands in backticks. */
export const NoSandbox = z.object({ problem: z.string(), remedy: z.string() })
export type NoSandbox = z.infer<typeof NoSandbox>

/** A host that commands in the sandbox may reach. `*.example.com` stands for every name below `example.com`. */
export const HostRule = z
  .string()
  .max(253)
  .regex(/^(\*\.)?[\w-]+(\.[\w-]+)*$/, 'Give a bare name such as example.com or *.example.com, with no port or path.')
