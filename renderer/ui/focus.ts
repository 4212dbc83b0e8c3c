/** For when what held the focus has gone: the keyboard carries on from the composer, if that is on show. */
export function recoverFocus(): void {
  if (document.activeElement === document.body) document.querySelector<HTMLElement>('[data-focus-home]')?.focus()
}
