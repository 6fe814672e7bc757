// What the name of a field, header or cookie says about its value.
//
// Names are matched by whole word, and the last word decides: `newPassword` is a password, but `passwordLength`,
// `pinId` and `compass` are not. The patterns see a name's words in lower case, joined by underscores.
import { detachedString } from "../../message/bytes.js";

/**
 * - `password`: chosen by a person, or as lasting as a password.
 * - `body-password`: a password in a request's body, but in a URL more often something else.
 * - `grant`: a token that is exchanged for others, so that a request with one is a log-in.
 * - `token`: any other credential.
 * - `possible-token`: a credential if its value looks generated.
 * - `answer-token`: a credential if it is in the answer to a log-in and its value is long and random.
 */
type NameKind = "password" | "body-password" | "grant" | "token" | "possible-token" | "answer-token";

/** Words that say whose password, or which one. They may be written together with it, as in `userpass`. */
const QUALIFIER =
  "(?:new|old|cur|current|confirm|repeat|re|my|user|login|admin|account|auth|db|ftp|smtp|mail|card|security|txt|input|form|j)";
/** Words at a name's end that do not change what it holds. */
const TRAILING_WORDS =
  /(?:_(?:\d+|confirm|confirmation|again|repeat|repeated|retype|verify|chk|new|old|current|hash|md|sha|plain|text|value|field|input|hint))+$/;
/** These first words make a name a switch, such as `showPassword`. */
const SWITCH = /^(?:is|has|show|hide|use|forgot|lost|remember|require|requires|include|with)_(?!.*token$)/;
/** Tokens that select data, such as a page of results. */
const SELECTING_TOKEN =
  /(?:^|_)(?:page|paging|pagination|next|prev|previous|continuation|continue|cursor|resumption|sync|skip|delta|idempotency|from|to|base|quote|buy|sell)_?token$/;
/** Tokens against request forgery. They are in the page itself, and are of no use without its cookies. */
const FORGERY_TOKEN = /csrf|xsrf|authenticity|request_verification/;

/** A pattern for names that end in one of these words. */
function ending(words: string): RegExp {
  return new RegExp(`(?:^|_)(?:${words})$`);
}

/** No ordinary word ends as the first few do, so they may be written together with any other. */
const PASSWORD_NAME =
  /(?:pass(?:word|wd|wort|phrase)|pwd|pswr?d)$|(?:^|_)(?:pass_?(?:word|phrase|code)|psw)$/;

const FIELD_RULES: readonly (readonly [RegExp, NameKind])[] = [
  [PASSWORD_NAME, "password"],
  // The digits of `password_b64` are already gone.
  [/(?:passw(?:or)?d|pwd)_(?:first|second|enc|encoded|encrypted|b|base)$/, "password"],
  [ending("pword|kennwort|wachtwoord|mot_?de_?passe|contrase_?n?a|senha|haslo|heslo|salasana"), "password"],
  [new RegExp(`^pass$|(?:^|_)(?:${QUALIFIER}_?(?:pass|passcode|pw|psw)|pw|t?otp(?:_?code)?)$`), "password"],
  [
    ending("(?:client|consumer|app|api|token|shared)_?secret|(?:secret|private)_?(?:access_?)?key"),
    "password",
  ],
  [ending("(?:mfa|2_fa|recovery|backup)_?code|(?:secret|security)_?answer"), "password"],
  [new RegExp(`^pin$|(?:^|_)(?:${QUALIFIER}_?pin|secret)$`), "body-password"],
  [ending("(?:refresh|id|subject)_?token|saml_?(?:response|art)|wresult|client_assertion"), "grant"],
  [ending("code_?verifier|oauth_verifier|(?:auth|authorization)_?code"), "grant"],
  [ending("(?:access|o?auth|authentication|bearer|api|session|security|private|jwt)_?token"), "token"],
  [ending("api_?key|subscription_key|(?:amz|goog|oauth)_signature"), "token"],
  [/token$/, "possible-token"],
  [ending("jwt|signature|sig|hmac|hdnts|credential|assertion|authorization|device_code"), "possible-token"],
  [ending("(?:j|php)?sess(?:ion)?_?(?:id|key)|(?:access|auth)_?key"), "possible-token"],
  [/^(?:key|access|refresh|session|sid|auth|bearer|ticket|tokens|result|log_?in|sign_?in)$/, "answer-token"],
];

const HEADER_WORD =
  /(?:^|_)(?:o?auth|authorization|authentication|cookie|credentials?|jwt|secret|[a-z]*token|[a-z]*passw(?:or)?d|sess(?:ion)?(?:id)?)(?:_|$)/;
const KEY_HEADER =
  /(?<!idempotency|cache|surrogate|partition|routing|sort)_(?:api|auth|access|app)?key$|^(?:api)?key$/;
const CREDENTIAL_HEADER = ending(
  "o?auth|authorization|authentication(?:_info)?|jwt|secret|[a-z]*token|(?:api|auth|access)_?key|sess(?:ion)?(?:_?id)?",
);
const SESSION_COOKIE = /sess(?:ion)?(?:id)?(?:_|$)|(?:^|_)(?:sid|o?auth|jwt|[a-z]*token|remember)(?:_|$)/;

const MAX_NAME_LENGTH = 200;
const MAX_CACHED_NAMES = 5000;

/** Splits a name at punctuation, digits and changes of case. */
function wordsOf(name: string): string {
  const words = name.slice(-MAX_NAME_LENGTH).match(/[A-Z]?[a-z]+|[A-Z]+(?![a-z])|\d+/g) ?? [];
  return words.join("_").toLowerCase();
}

/** The same few names come in every request, so a verdict on a name's words is worth remembering. */
function cached<T>(judge: (words: string) => T): (name: string) => T {
  const verdicts = new Map<string, T>();
  return (name) => {
    if (name.length > MAX_NAME_LENGTH) return judge(wordsOf(name));
    if (verdicts.has(name)) return verdicts.get(name)!;
    if (verdicts.size >= MAX_CACHED_NAMES) verdicts.clear();
    // In `APIkey` or `SAMLart`, the change of case is not where the words meet.
    const hasAcronym = /[A-Z]{2}[a-z]/.test(name);
    const verdict = judge(wordsOf(name)) || judge(wordsOf(hasAcronym ? name.toLowerCase() : name));
    verdicts.set(detachedString(name), verdict);
    return verdict;
  };
}

/** What a field of a query or a body holds, or `undefined` if its name is an ordinary one. */
export const kindOfField: (name: string) => NameKind | undefined = cached((allWords) => {
  const words = allWords.replace(TRAILING_WORDS, "");
  if (SWITCH.test(words) || SELECTING_TOKEN.test(words) || FORGERY_TOKEN.test(words)) return undefined;
  return FIELD_RULES.find(([pattern]) => pattern.test(words))?.[1];
});

/** Whether a request header with this name usually carries a credential. */
export const isSecretHeader: (name: string) => boolean = cached((words) => {
  if (words.startsWith("sec_") || SELECTING_TOKEN.test(words)) return false;
  return (
    HEADER_WORD.test(words) || KEY_HEADER.test(words) || PASSWORD_NAME.test(words) || words.endsWith("_otp")
  );
});

/** Whether a response header with this name hands out a credential, as opposed to describing one. */
export const isSecretResponseHeader: (name: string) => boolean = cached(
  (words) => CREDENTIAL_HEADER.test(words) && !SELECTING_TOKEN.test(words),
);

/** Whether the value of a secret header is a secret anywhere else too. That of `X-Auth-User` is not. */
export const isCredentialHeader: (name: string) => boolean = cached(
  (words) => (CREDENTIAL_HEADER.test(words) || KEY_HEADER.test(words)) && !FORGERY_TOKEN.test(words),
);

/** Whether a cookie is the session itself. `session_start` and `auth_redirect` only describe it. */
export const isCredentialCookie: (name: string) => boolean = cached((words) =>
  /(?:sess(?:ion)?|sid|auth|jwt|token|id|key)$/.test(words),
);

export const isSessionCookie: (name: string) => boolean = cached(
  (words) => SESSION_COOKIE.test(words) && !FORGERY_TOKEN.test(words),
);

/** Whether a URL's path, or the name of a remote procedure, has a word for logging in. */
export function mentionsLogIn(path: string): boolean {
  return /(?:^|_)(?:log_?[io]n|sign_?in|o?auth|oidc|sso|authenticate|authorize|callback)(?:_|$)/.test(
    wordsOf(path),
  );
}

/** Whether a path ends as those that hand out tokens do. */
export function isTokenPath(path: string): boolean {
  return /[/_-](?:token|log-?in|sign[_-]?in|session|auth|authenticate|refresh)(?:\.php)?\/?$/i.test(path);
}
