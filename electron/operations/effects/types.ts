import type { PlainEffect } from '../../db/effects.ts'
import { landingEffect } from './landing.ts'
import { standingEffect } from './standing.ts'
import type { EffectType } from './step.ts'
import { worktreeEffect } from './worktree.ts'

const types: { [Type in PlainEffect['type']]: EffectType<Extract<PlainEffect, { type: Type }>> } = {
  worktree: worktreeEffect,
  standing: standingEffect,
  landing: landingEffect,
}

export function typeOf(effect: PlainEffect): EffectType<PlainEffect> {
  return types[effect.type]
}

/** The effects that take these back. */
export function inverseOf(effects: readonly PlainEffect[]): PlainEffect[] {
  return effects.map((effect) => typeOf(effect).inverse(effect)).toReversed()
}
