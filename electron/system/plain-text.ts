/* oxlint-disable no-control-regex -- control characters are this file's subject */
import { stripVTControlCharacters } from 'node:util'

// Every control but the tab and line ends. A lone carriage return would let text overwrite what came before it.
const controls = /[\0-\x08\v\f\x0e-\x1f\x7f-\x9f]|\r(?!\n)/g
const controlsAndReordering = new RegExp(`${controls.source}|[\u202a-\u202e\u2066-\u2069]`, 'g')

function escaped(character: string): string {
  return `\\u${character.charCodeAt(0).toString(16).padStart(4, '0')}`
}

/** Text from a model, a file or a command, with nothing left that a terminal would obey. */
export function plainText(text: string): string {
  return stripVTControlCharacters(text).replace(controls, '')
}

/** For text that the user approves: stripping an escape sequence could hide the command inside it. */
export function visibleText(text: string): string {
  return text.replace(controlsAndReordering, escaped)
}

/** For a name, which could otherwise forge a line of the list that it is in. */
export function oneLine(text: string): string {
  return visibleText(text).replace(/[\t\n\r\u2028\u2029]/g, (character) =>
    character === '\n' ? '\\n' : escaped(character),
  )
}

/** `JSON.stringify` leaves the controls above ASCII as they are, and some terminals obey those too. */
export function toJson(value: unknown, indent?: number): string {
  return JSON.stringify(value, null, indent).replace(/[\x7f-\x9f]/g, escaped)
}
