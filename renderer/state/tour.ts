import { create } from 'zustand'
import { persist } from 'zustand/middleware'

/** The sample project whose chat offers the steps to try, until the user closes them. */
export const useTour = create<{ projectId: string | null }>()(
  persist((): { projectId: string | null } => ({ projectId: null }), { name: 'tour' }),
)
