// Decides whether one field holds a secret, from its name, its value and the fields around it.
import type { FieldContext } from "./evidence.js";
import { isTokenPath, kindOfField, mentionsLogIn } from "./names.js";
import { isDistinctive, isPublishableKey, looksGenerated, looksRandom } from "./values.js";

/** A `likely-token` could also be what selects the content, so its mask gets a tag. `names.ts` explains the others. */
export type SecretKind = "password" | "grant" | "token" | "likely-token" | "likely-grant";

/**
 * What a response is, as far as its request shows. A `log-in-page` answers a log-in with HTML, which has much else in
 * it. A `possible-log-in` answers a request that has no password, but is of a kind that often gets tokens.
 */
export type AnswerKind = "log-in" | "log-in-page" | "possible-log-in";

/** Fields that come only with an OAuth authorization code. */
const OAUTH_FIELDS = ["grant_type", "code_verifier", "id_token", "session_state"];
/** An error message may stand under the name of the token that it is about. */
const SENTENCE = /^[a-z]+ [a-z]+[ .]/i;
/** These names have other meanings too, as in `pass=2`, `pw=300` or `secret=true`. */
const SHORT_NAME = /^(?:pass|pw|pin|secret)$/i;
const COUNT_OR_SWITCH = /^(?:\d{1,3}|true|false)$/i;
/** In a log-in form, these names hold the password, as `p` does. */
const LOG_IN_PASSWORD_NAME = /^credentials?$|(?<!by|com)pass$/i;
const USER_FIELDS = ["u", "user", "username", "login", "email"];
const ACTION_FIELDS = ["do", "action"];

/** Whether a field called `code` is OAuth's, and not that of a country or a product. */
function isAuthorizationCode(value: string, fieldContext: FieldContext): boolean {
  if (OAUTH_FIELDS.some((name) => fieldContext.sibling(name) !== undefined)) return true;
  // In OAuth `iss` is the issuer's URL, but a journal's links have the number of an issue there.
  if (/^https?\b/.test(fieldContext.sibling("iss") ?? "")) return true;
  if (!isDistinctive(value) || /\s/.test(value)) return false;
  if (mentionsLogIn(fieldContext.url()?.pathname ?? "")) return true;
  const state = fieldContext.sibling("state") ?? fieldContext.sibling("scope");
  return state !== undefined && (looksRandom(value) || (looksGenerated(value) && !/^[a-z+ ]*$/i.test(state)));
}

function namesUser(fieldContext: FieldContext): boolean {
  return USER_FIELDS.some((name) => fieldContext.sibling(name) !== undefined);
}

/** Whether a request names a user, and says in its path or its action that it logs in. */
function isLogInForm(fieldContext: FieldContext): boolean {
  if (!namesUser(fieldContext)) return false;
  const actions = [fieldContext.url()?.pathname, ...ACTION_FIELDS.map((name) => fieldContext.sibling(name))];
  return actions.some((action) => action !== undefined && mentionsLogIn(action));
}

/** The kind of secret in a field of a URL or of a request's body. */
export function requestSecretKind(
  name: string,
  value: string,
  fieldContext: FieldContext,
): SecretKind | undefined {
  if (name === "code") return isAuthorizationCode(value, fieldContext) ? "likely-grant" : undefined;
  if (name === "p") return isLogInForm(fieldContext) ? "password" : undefined;
  if (LOG_IN_PASSWORD_NAME.test(name) && !COUNT_OR_SWITCH.test(value) && isLogInForm(fieldContext))
    return "password";
  // These are the tickets of CAS, and the session ids of PHP forums.
  if (name === "ticket" && /^[SP]T-/.test(value)) return "likely-grant";
  if (name === "sid" && /^[\da-f]{32}$/.test(value)) return "likely-token";
  if (SHORT_NAME.test(name) && COUNT_OR_SWITCH.test(value) && !namesUser(fieldContext)) return undefined;

  const kind = kindOfField(name);
  if (kind === "body-password") {
    if (fieldContext.isInBody) return "password";
    return looksGenerated(value) ? "likely-token" : undefined;
  }
  if (kind === "possible-token") return looksGenerated(value) ? "likely-token" : undefined;
  return kind === "answer-token" ? undefined : kind;
}

/** The kind of secret in a field of a response. There, a field called `password` is a label or an error message. */
export function answerSecretKind(
  name: string,
  value: string,
  fieldContext: FieldContext,
  answer: AnswerKind,
): SecretKind | undefined {
  if (isPublishableKey(value)) return undefined;
  if (name === "code")
    return looksGenerated(value) && fieldContext.sibling("state") ? "likely-grant" : undefined;
  const kind = kindOfField(name);
  if (kind === "grant" || kind === "token") {
    const isToken = !SENTENCE.test(value) && (answer !== "log-in-page" || isDistinctive(value));
    return isToken ? kind : undefined;
  }
  if (kind === "possible-token") {
    // Under Basic authentication this may be any data, such as the words of a text or a library's shelf marks.
    if (answer === "possible-log-in" && !isTokenPath(fieldContext.url()?.pathname ?? ""))
      return looksRandom(value) && !/sig|hmac/i.test(name) ? "likely-token" : undefined;
    const isToken = answer === "log-in" ? /^(?:Bearer )?\S{4}\S*$/.test(value) : looksGenerated(value);
    return isToken ? "likely-token" : undefined;
  }
  if (kind === undefined || answer !== "log-in") return undefined;
  return looksRandom(value) ? "likely-token" : undefined;
}
