import { z } from 'zod'
import { call, done, nothing, ofBranch } from './call.ts'
import { SlashCommand } from './setup.ts'

export const AgentInfo = z.object({
  id: z.string(),
  name: z.string(),
  installed: z.boolean(),
  installCommand: z.string().nullable(),
})
export type AgentInfo = z.infer<typeof AgentInfo>

const ofAgent = z.object({ agent: z.string() })

export const SignInMethod = z.object({
  id: z.string(),
  name: z.string(),
  description: z.string(),
  /** Set where the user signs in by running this in a terminal. */
  command: z.string().nullable(),
})
export type SignInMethod = z.infer<typeof SignInMethod>

export const AgentOption = z.object({
  id: z.string().describe("`mode`, `model`, `effort`, or the agent's own name for another"),
  name: z.string(),
  current: z.string().describe("The id of the choice that the branch's next turn gets"),
  choices: z.array(z.object({ id: z.string(), name: z.string(), description: z.string() })),
})
export type AgentOption = z.infer<typeof AgentOption>

export const AgentOffer = z.object({ options: z.array(AgentOption), commands: z.array(SlashCommand) })
export type AgentOffer = z.infer<typeof AgentOffer>

export const agents = {
  list: call('The built-in agent, the presets and the custom agents', nothing, z.array(AgentInfo)),
  offer: call(
    "Another agent's modes, models, efforts and slash commands. It is started to ask, unless they are known",
    ofBranch.extend({ agent: z.string().optional().describe("By default the branch's") }),
    AgentOffer,
  ),
  signInMethods: call('The ways to sign in that an agent offers', ofAgent, z.array(SignInMethod)),
  signIn: call('Have an agent sign in', ofAgent.extend({ methodId: z.string() }), done),
}
