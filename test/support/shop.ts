import { LLMock } from '@copilotkit/aimock'
import { onTestFinished } from 'vitest'
import type { TestDesktop } from './window.ts'

const cart = `import type { Item } from './item.ts'

export function total(items: Item[], discount = 0): number {
  const sum = items.reduce((sum, item) => sum + item.price * item.quantity, 0)
  return sum * (1 - discount)
}
`

const reply = `The totals drifted because prices were added as floating-point dollars. \`total\` now works in **whole cents** and rounds once:

\`\`\`ts
const cents = items.reduce((sum, item) => sum + toCents(item.price) * item.quantity, 0)
return Math.round(cents * (1 - discount)) / 100 // once, after the discount
\`\`\`

| Cart | Before | After |
| --- | --- | --- |
| 3 × $0.10 | 0.30000000000000004 | 0.30 |
| $19.99, 15% off | 16.9915 | 16.99 |

- \`toCents\` is new, in \`src/money.ts\`.
- Refunds still add dollars. See [the rounding rules](https://example.invalid/rounding).`

export const prompts = {
  fix: 'Cart totals are sometimes a cent off. Find out why and fix it.',
  tests: 'Cover discounts and empty carts with tests',
  docs: 'Explain the rounding rule in the README',
  release: 'Tag the release and show me what went into it since the last one, grouped by author',
}

const call = (name: string, input: object): { name: string; arguments: string } => ({
  name,
  arguments: JSON.stringify(input),
})

const stories = {
  [prompts.fix]: [
    {
      reasoning: 'A cent off smells of floating point. I should find where the total is computed.',
      content: 'I will start where the total is computed.',
      toolCalls: [call('grep', { pattern: 'total' }), call('read', { path: 'src/cart.ts' })],
    },
    {
      toolCalls: [
        call('write', {
          path: 'src/money.ts',
          content: 'export const toCents = (dollars: number) => Math.round(dollars * 100)\n',
        }),
        call('edit', { path: 'src/cart.ts', old: 'item.price', new: 'toCents(item.price)' }),
      ],
    },
    { content: reply },
  ],
  [prompts.tests]: [
    {
      toolCalls: [
        call('write', { path: 'test/cart.test.ts', content: "test('an empty cart costs nothing', () => {})\n" }),
      ],
    },
    { content: 'Added tests for an empty cart, a full discount and half-cent rounding.' },
  ],
  [prompts.docs]: [
    {
      toolCalls: [
        call('edit', {
          path: 'README.md',
          old: '# Shop\n',
          new: '# Shop\n\nTotals are rounded once, after the discount.\n',
        }),
      ],
    },
    { content: 'The README now says that totals are rounded once, after the discount.' },
  ],
  [prompts.release]: [{ toolCalls: [call('shell', { command: 'git shortlog --no-merges HEAD' })] }],
}

/** A small repository, and a mock model that streams a believable answer to each of `prompts`. */
export async function setUpShop(desktop: TestDesktop): Promise<void> {
  await desktop.write('src/cart.ts', cart)
  await desktop.write('README.md', '# Shop\n')
  await desktop.write('.gitignore', 'dist/\n')
  await desktop.repo()

  const mock = new LLMock({ port: 0, host: '127.0.0.1', chunkSize: 24, latency: 5 })
  mock.on({ predicate: () => true }, ({ messages, tools }) => {
    const promptAt = messages.findLastIndex(({ role }) => role === 'user')
    const story = Object.entries(stories).find(([prompt]) => JSON.stringify(messages[promptAt]).includes(prompt))?.[1]
    const taken = messages.slice(promptAt).filter(({ role }) => role === 'assistant').length
    return (tools?.length && story?.[taken]) || { content: 'The cart now has tests for its rounding.' }
  })
  await mock.start()
  onTestFinished(() => mock.stop())
  Object.assign(desktop.env, { PLEACH_BASE_URL: `${mock.url}/v1`, PLEACH_MODEL: 'compatible/mock-coder' })
}
