/** In the message of a worktree whose set-up was for the sandbox, and did not end well. */
export const retryLeavesSandbox = "Retry, in the worktree's log, runs it outside the sandbox."
