// Reads AWS's config and credentials files with AWS's own parser, so that they mean what they do to AWS's CLI.
import { readFileSync } from "node:fs";
import { homedir } from "node:os";
import { resolve } from "node:path";
import { OptionError, systemReason } from "../../message/error.js";

/** A section of a file. A nested setting has a name such as `s3.addressing_style`. */
export type Section = Readonly<Record<string, string | undefined>>;

type Sections = Readonly<Record<string, Section | undefined>>;

/** The text of the two files. A file that does not exist is empty. */
export interface ProfileTexts {
  readonly config: string;
  readonly credentials: string;
}

/** One profile, from both files. */
export interface Profile {
  readonly name: string;
  /** The options with which one of AWS's credential providers finds this profile. */
  readonly location: { readonly profile: string; readonly filepath: string; readonly configFilepath: string };
  /** All of the settings. Those in the credentials file win. */
  readonly settings: Section;
  readonly inConfigFile: Section;
  readonly inCredentialsFile: Section;
}

/** AWS's packages get the tidied text of the files under these names, which are not on any disk. */
export const TIDIED_FILES = { configFilepath: "warcsmith:config", filepath: "warcsmith:credentials" };

/** The variable that gives Spark's executors the driver's profile as JSON, in place of their machine's files. */
export const PROFILE_VARIABLE = "WARCSMITH_AWS_PROFILE";

/** Keeps a section in existence even if it has no settings of its own. */
const PLACEHOLDER_SETTING = "warcsmith_section=yes";

/** A line is blank, indented, a comment, a section's header or a setting. */
const VALID_LINE = /^(?:$|[\s#;]|\[.+\]|[^[].*[=:])/;

/** The profiles in AWS's two files. */
export class Profiles {
  readonly #config: Sections;
  readonly #credentials: Sections;

  private constructor(config: Sections, credentials: Sections) {
    this.#config = config;
    this.#credentials = credentials;
  }

  static async parse({ config, credentials }: ProfileTexts): Promise<Profiles> {
    const driversProfile = process.env[PROFILE_VARIABLE];
    if (driversProfile) return new Profiles({ default: JSON.parse(driversProfile) as Section }, {});
    if (config === "" && credentials === "") return new Profiles({}, {});
    const { externalDataInterceptor, loadSharedConfigFiles } = await import("@smithy/shared-ini-file-loader");
    externalDataInterceptor.interceptFile(TIDIED_FILES.configFilepath, tidy(config, configSectionName));
    externalDataInterceptor.interceptFile(TIDIED_FILES.filepath, tidy(credentials, encodeName));
    const { configFile, credentialsFile } = await loadSharedConfigFiles(TIDIED_FILES);
    return new Profiles(configFile, credentialsFile);
  }

  /** Returns the profile that the environment chooses. */
  chosen(): Profile {
    const { env } = process;
    const variable = env.AWS_PROFILE ? "AWS_PROFILE" : "AWS_DEFAULT_PROFILE";
    const name = env[PROFILE_VARIABLE] ? undefined : env[variable];
    return name ? this.named(name, variable) : this.#profile("default");
  }

  /** Returns a profile that has to exist. `namedBy` is the variable or setting that asks for it. */
  named(name: string, namedBy: string): Profile {
    const profile = this.#profile(name);
    if (Object.keys(profile.settings).length > 0) return profile;
    throw new OptionError(`${namedBy} names ${name}, and there is no such profile`);
  }

  /** Returns the `services` section that a profile names, which is empty if it names none. */
  servicesOf({ name, settings: { services } }: Profile): Section {
    const section = services ? this.#config[`services.${encodeName(services)}`] : {};
    if (section) return section;
    throw new OptionError(`the profile ${name} names the services section ${services}, and there is none`);
  }

  #profile(name: string): Profile {
    const key = encodeName(name);
    const inConfigFile = this.#config[key] ?? {};
    const inCredentialsFile = this.#credentials[key] ?? {};
    const settings = { ...inConfigFile, ...inCredentialsFile };
    return { name, location: { ...TIDIED_FILES, profile: key }, settings, inConfigFile, inCredentialsFile };
  }
}

/** Reads the two files that the environment names. */
export function readProfileTexts(): ProfileTexts {
  const { env } = process;
  if (env[PROFILE_VARIABLE]) return { config: "", credentials: "" };
  return {
    config: readIfExists(env.AWS_CONFIG_FILE || "~/.aws/config"),
    credentials: readIfExists(env.AWS_SHARED_CREDENTIALS_FILE || "~/.aws/credentials"),
  };
}

/** Makes a path absolute, after replacing `~` and `$NAME` in it as AWS's CLI does. */
export function expandPath(path: string): string {
  const withVariables = path.replace(
    /\$\{(\w+)\}|\$(\w+)/g,
    (text, braced?: string, bare?: string) => process.env[braced ?? bare!] ?? text,
  );
  return resolve(withVariables.replace(/^~(?=$|[/\\])/, () => homedir()));
}

/** AWS's parser skips a file that it cannot read, and then another account's keys or Amazon's server would be used. */
function readIfExists(setting: string): string {
  const path = expandPath(setting);
  let text: string;
  try {
    text = readFileSync(path, "utf8");
  } catch (cause) {
    const { code } = cause as NodeJS.ErrnoException;
    if (code === "ENOENT" || code === "ENOTDIR") return "";
    throw new OptionError(`cannot read ${path}: ${systemReason(cause)}`, { cause });
  }
  const badLine = text.split("\n").findIndex((line) => !VALID_LINE.test(line));
  // The message does not quote the line, because it may hold a secret.
  if (badLine >= 0)
    throw new OptionError(`line ${badLine + 1} of ${path} is neither a [section] nor a setting`);
  return text;
}

/**
 * Rewrites what the CLI accepts and AWS's JavaScript parser would silently skip: capitals in a setting's name, a colon
 * in place of `=`, a value that starts with `#`, a section whose settings are all indented, and names with spaces.
 */
function tidy(text: string, sectionName: (header: string) => string): string {
  const lines: string[] = [];
  let outerIndent = Infinity;
  for (const line of text.split(/\r?\n/)) {
    const header = /^\s*\[([^\]]+)\]/.exec(line)?.[1];
    const [, indent = "", name, value = ""] = /^(\s*)([^#;\s].*?)\s*[=:](.*)/.exec(line) ?? [];
    if (header !== undefined) {
      lines.push(`[${sectionName(header.trim())}]`, PLACEHOLDER_SETTING);
      outerIndent = Infinity;
    } else if (name !== undefined) {
      const isNested = indent.length > outerIndent;
      if (!isNested) outerIndent = indent.length;
      lines.push(`${isNested ? " " : ""}${name.toLowerCase()}=${value.trim()}`);
    }
  }
  return lines.join("\n");
}

/** In the config file, a header is `default`, or a kind of section and then a name that may be in quotes. */
function configSectionName(header: string): string {
  const [, kind, , name] = /^(\S+)\s+(["']?)(.+)\2$/.exec(header) ?? [];
  if (name === undefined) return encodeName(header);
  // AWS's packages look up an SSO session themselves, by the name as it is written.
  return `${kind} ${kind === "sso-session" ? name : encodeName(name)}`;
}

function encodeName(name: string): string {
  return name.replace(/[^\w@+.:/-]/gu, (character) => `%${character.codePointAt(0)}%`);
}
