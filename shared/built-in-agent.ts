export const builtInAgent = 'builtin'
