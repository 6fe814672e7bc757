/** Set by the build, from package.json. */
declare const WARCSMITH_VERSION: string;

export const VERSION: string = WARCSMITH_VERSION;
