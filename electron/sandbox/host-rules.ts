import { hostRuleForm } from '../../shared/host-rule.ts'

/** The one spelling of a host's name. */
export function hostName(host: string): string {
  return host.toLowerCase().replace(/\.$/, '')
}

export function coversHost(rules: readonly string[], host: string): boolean {
  const name = hostName(host)
  return rules.map(hostName).some((rule) => (rule.startsWith('*.') ? name.endsWith(rule.slice(1)) : rule === name))
}

/** The rule for this host alone. A command chooses the name, so it never makes a wildcard. */
export function hostRuleFor(host: string): string | null {
  const name = hostName(host)
  return hostRuleForm.test(name) && !name.includes('*') ? name : null
}
