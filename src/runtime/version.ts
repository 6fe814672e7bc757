/** The build replaces this name with the version in package.json. */
declare const WARCSMITH_VERSION: string;

/** The version of warcsmith. */
export const VERSION: string = WARCSMITH_VERSION;
