/** How many ports a workspace has, from its `PLEACH_PORT`. */
export const portsEach = 10

export function portsFrom(first: number): number[] {
  return Array.from({ length: portsEach }, (_, index) => first + index)
}
