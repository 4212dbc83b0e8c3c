/** A host that commands in the sandbox may reach. `*.example.com` stands for every name below `example.com`. */
export const hostRuleForm = /^(?=.{1,253}$)(\*\.)?[\w-]+(\.[\w-]+)*$/

export const hostRuleAdvice = 'Give a bare name such as example.com or *.example.com, with no port or path.'
