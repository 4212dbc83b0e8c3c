/** Tracks work that no call waits for: the host stays up for it, and its failure is logged and shown. */
export type Background = (description: string, work: Promise<unknown>) => void

/** Waits for work whose failure is reported, and stops nothing else. */
export async function attempt(background: Background, description: string, work: Promise<unknown>): Promise<void> {
  background(description, work)
  await Promise.allSettled([work])
}
