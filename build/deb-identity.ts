const variables = { DEBFULLNAME: 'your name', DEBEMAIL: 'your email address', PLEACH_HOMEPAGE: 'where you publish it' }

/** A .deb must name a maintainer and a home page. The project has neither, so they are those of whoever builds it. */
export function debIdentity(): { maintainer: string; homepage: string } {
  const { DEBFULLNAME, DEBEMAIL, PLEACH_HOMEPAGE } = process.env
  if (DEBFULLNAME && DEBEMAIL && PLEACH_HOMEPAGE) {
    return { maintainer: `${DEBFULLNAME} <${DEBEMAIL}>`, homepage: PLEACH_HOMEPAGE }
  }
  const missing = Object.entries(variables).flatMap(([name, meaning]) =>
    process.env[name] ? [] : `${name} (${meaning})`,
  )
  console.error(
    `A .deb names its maintainer and a home page. Set ${missing.join(', ')}, or leave the .deb out with: npm run package -- --target AppImage`,
  )
  return process.exit(1)
}
