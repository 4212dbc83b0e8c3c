// The thread on which the diff library highlights.
import '@pierre/diffs/worker/worker.js'
