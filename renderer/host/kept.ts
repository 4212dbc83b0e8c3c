// What is typed for another machine may not reach it before the window quits, so it is kept here until it has.

export function keep(name: string, value: object | null): void {
  if (value) localStorage.setItem(`kept ${name}`, JSON.stringify(value))
  else localStorage.removeItem(`kept ${name}`)
}

export function kept(name: string): unknown {
  return JSON.parse(localStorage.getItem(`kept ${name}`) ?? 'null')
}
