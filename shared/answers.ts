/** How the answer to a question or a plan begins: as the model is told it, and as the chat says it to the user. */
const answers = {
  words: ['The user answered: ', 'You answered: '],
  leftOpen: ['The user left it to you. Decide, and say what you assumed.', 'You let the agent decide.'],
  accepted: ['The user accepted the plan.', 'You accepted the plan.'],
  amended: ['The user did not accept the plan, and said: ', 'You asked for a change: '],
  declined: [
    'The user did not accept the plan. End your reply by asking what they would like instead.',
    'You did not accept the plan.',
  ],
  overtaken: ['The user sent a message in place of an answer. It follows.', 'You sent a message instead.'],
} as const

export function answerForModel(kind: keyof typeof answers, words = ''): string {
  return answers[kind][0] + words
}

/** Takes the call's result. One that is no answer stays as it is. */
export function answerForUser(output: string): string {
  const [told = '', shown = ''] = Object.values(answers).find(([start]) => output.startsWith(start)) ?? []
  return shown + output.slice(told.length)
}
