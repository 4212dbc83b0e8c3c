/** Why a folder that a tool can make again has no backup. Nearly every build and test run writes in one. */
export const rebuildableReason = 'Dependencies, build output and caches are not backed up.'
