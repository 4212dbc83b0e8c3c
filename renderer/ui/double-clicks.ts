const actions = 'button, [role=menuitem], [role=option]'
const repeatable = '[aria-pressed], [aria-expanded], [role=switch], [data-repeats]'

/**
 * The second half of a double click would do the same thing again, or press what has just taken the button's place.
 * Toggles take it, and so does a button marked `data-repeats`.
 */
export function ignoreSecondClicks(): void {
  function onClick(event: MouseEvent): void {
    const action = event.detail > 1 && event.target instanceof Element && event.target.closest(actions)
    if (!action || action.matches(repeatable)) return
    event.preventDefault()
    event.stopPropagation()
  }
  // Enter clicks a button again and again for as long as it is held.
  function onKeyDown(event: KeyboardEvent): void {
    const isOnAction = event.target instanceof Element && event.target.matches(`:is(${actions}):not(${repeatable})`)
    if (event.repeat && event.key === 'Enter' && isOnAction) event.preventDefault()
  }
  window.addEventListener('click', onClick, { capture: true })
  window.addEventListener('keydown', onKeyDown, { capture: true })
}
