// Finds the password inputs of a page's markup.
import { type Tag, walkHtml } from "../content/html/tokenizer.js";
import type { PasswordInput } from "../http/masking/evidence.js";
import { encodeByteString, isUtf8 } from "../message/bytes.js";

/** The inputs of one form, or those of a page that are in no form. */
interface Form {
  readonly action: string | undefined;
  readonly usesQuery: boolean;
  readonly passwordNames: string[];
  readonly textNames: string[];
}

/** A quick test that spares most pages the tokenizer. */
const MAY_HAVE_PASSWORD_INPUT = /=\s{0,20}["']?(?:current-|new-)?password/i;
const MAX_FORMS = 1000;

function newForm(tag: Tag | undefined): Form {
  const usesQuery = tag !== undefined && tag.get("method")?.toLowerCase() !== "post";
  return { action: tag?.get("action"), usesQuery, passwordNames: [], textNames: [] };
}

/** A character reference such as `&eacute;` gives a character, which a page in UTF-8 sends as several bytes. */
function spellingsOf(name: string): string[] {
  return /[^\0-\xff]/.test(name) || !isUtf8(name) ? [name, encodeByteString(name)] : [name];
}

function addInput(form: Form, tag: Tag): void {
  const name = tag.get("name") ?? tag.get("id");
  const type = tag.get("type")?.toLowerCase() ?? "text";
  if (name === undefined) return;
  if (type === "password" || tag.get("autocomplete")?.endsWith("-password"))
    form.passwordNames.push(...spellingsOf(name));
  else if (type === "text" || type === "email" || type === "tel") form.textNames.push(name);
}

function resolve(reference: string | undefined, base: URL): URL {
  return reference && URL.canParse(reference, base.href) ? new URL(reference, base) : base;
}

/** Lists the password inputs of a page that is given as a byte string. */
export function passwordInputsIn(html: string, pageUrl: URL): PasswordInput[] {
  if (!MAY_HAVE_PASSWORD_INPUT.test(html)) return [];
  const outsideForms = newForm(undefined);
  const forms = [outsideForms];
  let openForm = outsideForms;
  let baseHref: string | undefined;
  walkHtml(html, {
    open(tag) {
      if (tag.name === "base") baseHref ??= tag.get("href");
      else if (tag.name === "form") openForm = newForm(tag);
      else if (tag.name === "input") addInput(openForm, tag);
      const isNewLogInForm =
        openForm.passwordNames.length > 0 && openForm !== outsideForms && forms.at(-1) !== openForm;
      if (isNewLogInForm && forms.length < MAX_FORMS) forms.push(openForm);
    },
    close(name) {
      if (name === "form") openForm = outsideForms;
    },
  });
  return forms.flatMap(({ action: reference, usesQuery, passwordNames, textNames }) => {
    const isSentByScript = !reference || /^#|^javascript:/i.test(reference);
    const action = isSentByScript ? pageUrl : resolve(reference, resolve(baseHref, pageUrl));
    return passwordNames.map((name) => ({ name, action, isSentByScript, usesQuery, companions: textNames }));
  });
}
