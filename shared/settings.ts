import { z } from 'zod'
import { builtInAgent } from './built-in-agent.ts'

export const Provider = z.enum(['anthropic', 'openai', 'google', 'ollama', 'compatible'])
export type Provider = z.infer<typeof Provider>

export const ApproveMode = z.enum(['ask', 'edits', 'auto', 'all'])
export type ApproveMode = z.infer<typeof ApproveMode>

/** How hard a model thinks, from least to most. Each model has some of these, or none. */
export const Effort = z.enum(['none', 'minimal', 'low', 'medium', 'high', 'xhigh', 'max'])
export type Effort = z.infer<typeof Effort>

/** The unit of the limits that end in `Gigabytes`. */
export const gigabyte = 1e9

/** The unit of the limits that end in `Megabytes`. */
export const megabyte = 1024 * 1024

const count = z.int().positive()
const amount = z.number().positive()

export const Settings = z.strictObject({
  /** `provider/model` */
  model: z.string().nullable().default(null),
  agent: z.string().default(builtInAgent),
  approve: ApproveMode.default('auto'),
  theme: z.enum(['system', 'light', 'dark']).default('system'),
  /** The command that opens a folder in an editor. */
  editor: z.string().default('code'),
  providers: z
    .partialRecord(Provider, z.strictObject({ baseUrl: z.url('this is not an address like http://localhost:8080/v1') }))
    .default({}),
  /** Facts about a `provider/model` that Pleach does not know. Prices are dollars per million tokens. */
  models: z
    .record(
      z.string(),
      z.strictObject({
        contextWindow: count.optional(),
        inputPrice: z.number().nonnegative().optional(),
        cachedPrice: z.number().nonnegative().optional(),
        outputPrice: z.number().nonnegative().optional(),
        efforts: z.array(Effort).optional(),
      }),
    )
    .default({}),
  /** Agent Client Protocol agents, beside or in place of the presets. */
  agents: z.record(z.string(), z.strictObject({ command: z.array(z.string()).min(1) })).default({}),
  /** Beside or in place of the built-in ones. Null turns one off. */
  languageServers: z
    .record(
      z.string(),
      z
        .strictObject({
          command: z.array(z.string()).min(1),
          extensions: z.array(z.string().regex(/^\.[^./]+$/, 'this is not an extension like .rb')).min(1),
          /** Its `initializationOptions`. */
          options: z.record(z.string(), z.unknown()).optional(),
          /** Whether it may run in a trusted project where no sandbox can start. */
          unconfined: z.boolean().optional(),
        })
        .nullable(),
    )
    .default({}),
  /** As in `.mcp.json`. Each is checked where it is used, so that a bad one fails alone. */
  mcpServers: z.record(z.string(), z.record(z.string(), z.unknown())).default({}),
  sandbox: z
    .strictObject({
      /** Hidden files and folders that commands in the sandbox may read. */
      read: z.array(z.string().regex(/^(~$|~?\/)/, 'this is not a whole path like ~/sdk or /opt/sdk')).default([]),
    })
    .prefault({}),
  subAgents: z
    .strictObject({
      parallel: count.default(8),
      depth: count.default(3),
      mergeWhenClean: z.boolean().default(false),
    })
    .prefault({}),
  limits: z
    .strictObject({
      fileMegabytes: amount.default(50),
      workspaceFiles: count.default(500_000),
      ignoredMegabytes: amount.default(500),
      ignoredFiles: count.default(20_000),
      storeGigabytes: amount.default(5),
      keepDays: amount.default(90),
      trashDays: amount.default(7),
      trashGigabytes: amount.default(10),
      spares: z.int().nonnegative().default(8),
      spareGigabytes: amount.default(2),
      dependencyGigabytes: amount.default(20),
      stepsPerTurn: count.default(200),
      dollarsPerSession: amount.nullable().default(null),
      checks: count.default(2),
      languageServers: z.int().nonnegative().default(4),
      diagnosticsSeconds: amount.max(600).default(3),
      mcpStartSeconds: amount.max(120).default(15),
      shellSeconds: amount.default(600),
    })
    .prefault({}),
})
export type Settings = z.infer<typeof Settings>
export type Limits = Settings['limits']
