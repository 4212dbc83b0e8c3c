// oxlint-disable-next-line no-control-regex -- these are the colour, cursor, title and link codes of terminals
const terminalCodes = /\u001B(?:\[[0-?]*[ -/]*[@-~]|\][^\u0007\u001B\n]*(?:\u0007|\u001B\\)|[ -/]*[0-~])/g

/** A progress bar draws its line again and again, each time after a carriage return. */
function lastDrawn(line: string): string {
  return line.split('\r').findLast((drawn) => drawn !== '') ?? ''
}

/** What a program printed for a terminal, as plain text. */
export function plainOutput(text: string): string {
  return text.replace(terminalCodes, '').split('\n').map(lastDrawn).join('\n').trimEnd()
}
