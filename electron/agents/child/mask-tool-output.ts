import { maskSecrets, StreamMask } from '../secrets.ts'
import type { TurnHost } from '../turn.ts'

/** `host`, with keys hidden in the tool output that another agent reports. */
export function maskToolOutput(host: TurnHost, secrets: readonly string[]): TurnHost {
  const masks = new Map<number, StreamMask>()
  return {
    ...host,
    part(index, part) {
      if (part.type !== 'tool') return host.part(index, part)
      masks.set(index, new StreamMask(secrets))
      host.part(index, { ...part, output: maskSecrets(part.output, secrets) })
    },
    approve: (request) => host.approve({ ...request, detail: maskSecrets(request.detail, secrets) }),
    append: (index, text) => host.append(index, masks.get(index)?.push(text) ?? text),
  }
}
