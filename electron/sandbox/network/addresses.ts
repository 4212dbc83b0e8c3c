import { BlockList, isIP } from 'node:net'

const local = [
  '0.0.0.0/8',
  '127.0.0.0/8',
  '169.254.0.0/16',
  // Unspecified, loopback, and the old form of an IPv4 address inside IPv6.
  '::/96',
  'fe80::/10',
  // Clouds hand out a machine's keys at these, as most do at a link-local address.
  '100.100.100.200',
  '168.63.129.16',
  'fd00:ec2::/32',
  'fd20:ce::254',
]

function familyOf(address: string): 'ipv4' | 'ipv6' {
  return isIP(address) === 6 ? 'ipv6' : 'ipv4'
}

/** Whether `address` lies in `range`, which is an address or a CIDR block. False if either is neither. */
export function isInRange(range: string, address: string): boolean {
  const [, start = '', length] = /^([^/]*)(?:\/(\d+))?$/.exec(range) ?? []
  const longest = isIP(start) === 6 ? 128 : 32
  if (!isIP(start) || !isIP(address) || Number(length) > longest) return false
  const list = new BlockList()
  list.addSubnet(start, Number(length ?? longest), familyOf(start))
  return list.check(address, familyOf(address))
}

/** Whether a connection to `address` would reach this machine, which has the addresses `own`, or stay on its link. */
export function isLocalAddress(address: string, own: readonly string[]): boolean {
  return [...local, ...own].some((range) => isInRange(range, address.replace(/%.*/, '')))
}
