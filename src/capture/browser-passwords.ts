// Learns what the password inputs of a browser hold, including those that scripts make.
import type { BrowserContext } from "playwright-core";
import type { Evidence } from "../http/masking/evidence.js";
import { encodeByteString } from "../message/bytes.js";

const BINDING = "__warcsmithPasswordInput";

/**
 * Runs in every frame before its own scripts. It reports a password input when a person types in it, when a script
 * reads its value, and when its form is sent. One of those comes before any request that has the password.
 */
const WATCH_SCRIPT = `(() => {
  const valueProperty = Object.getOwnPropertyDescriptor(HTMLInputElement.prototype, "value");
  // An input stays in this map when a "show password" button changes its type.
  const lastReports = new WeakMap();
  const REPEAT_MS = 10000;
  const report = (input) => {
    if (!(input instanceof HTMLInputElement)) return;
    if (input.type !== "password" && !input.autocomplete.endsWith("-password") && !lastReports.has(input)) return;
    const value = valueProperty.get.call(input);
    const { value: previous = "", time = 0 } = lastReports.get(input) ?? {};
    if (value === previous && Date.now() - time < REPEAT_MS) return;
    lastReports.set(input, { value, time: Date.now() });
    const { form } = input;
    const action = form?.getAttribute("action") ?? "";
    const isSentByScript = !action || /^#|^javascript:/i.test(action) || !URL.canParse(action, document.baseURI);
    const textInputs = [...(form?.querySelectorAll("input") ?? [])].filter(({ type }) => /^(text|email|tel)$/.test(type));
    globalThis.${BINDING}?.({
      name: input.name || input.id,
      value,
      replaced: value !== previous && value.slice(0, -1) === previous ? previous : "",
      action: isSentByScript ? location.href : new URL(action, document.baseURI).href,
      isSentByScript,
      usesQuery: Boolean(form) && form.getAttribute("method")?.toLowerCase() !== "post",
      companions: textInputs.filter((other) => other !== input).map(({ name }) => name),
    });
  };
  Object.defineProperty(HTMLInputElement.prototype, "value", {
    ...valueProperty,
    get() {
      report(this);
      return valueProperty.get.call(this);
    },
  });
  addEventListener("input", (event) => report(event.composedPath()[0]), true);
  addEventListener("formdata", ({ target }) => {
    for (const input of document.querySelectorAll("input")) if (input.form === target) report(input);
  }, true);
  new MutationObserver((changes) => {
    for (const { target, oldValue } of changes)
      if (oldValue === "password" && !lastReports.has(target)) lastReports.set(target, {});
  }).observe(document, { subtree: true, attributeFilter: ["type"], attributeOldValue: true });
})()`;

/** The page can call the binding too, so nothing in a report is taken on trust. */
function textOf(value: unknown): string {
  return typeof value === "string" ? encodeByteString(value) : "";
}

/** Adds to the evidence whatever the context's password inputs come to hold. */
export async function watchPasswordInputs(context: BrowserContext, evidence: Evidence): Promise<void> {
  await context.exposeFunction(BINDING, (report: Record<string, unknown> | undefined) => {
    const { name, value, replaced, action, isSentByScript, usesQuery, companions } = report ?? {};
    const password = textOf(value);
    evidence.addHeldPassword(password, password.startsWith(textOf(replaced)) ? textOf(replaced) : "");
    if (!URL.canParse(textOf(action))) return;
    evidence.addInput({
      name: textOf(name),
      action: new URL(textOf(action)),
      isSentByScript: isSentByScript === true,
      usesQuery: usesQuery === true,
      companions: Array.isArray(companions) ? companions.map(textOf) : [],
    });
  });
  await context.addInitScript(WATCH_SCRIPT);
}
