// Handles links, forms and `window.open` calls that target another window or frame. The sandbox lets a page neither
// open a window nor navigate a frame outside itself, so the outermost archived page navigates on its behalf.
import { wrapMethod } from "./intercept.js";
import type { GlobalScope, Realm } from "./realm.js";

/** Asks the outermost archived page to load an address in the named frame, or in itself if it has no such frame. */
interface TargetMessage {
  readonly warcsmithTarget: string;
  readonly address: string;
}

/** Searches a window and its accessible frames for the frame with a name. */
function findFrame(view: Window, name: string): HTMLIFrameElement | undefined {
  for (const frame of view.document.querySelectorAll<HTMLIFrameElement>("frame, iframe")) {
    if (frame.name === name) return frame;
    const innerView = frame.contentDocument?.defaultView;
    const innerFrame = innerView && findFrame(innerView, name);
    if (innerFrame) return innerFrame;
  }
  return undefined;
}

/** Returns the target of a link or form, which `<base target>` supplies if the element has none. */
function effectiveTarget({ document }: GlobalScope, element: { readonly target: string }): string {
  return element.target || (document.querySelector<HTMLBaseElement>("base[target]")?.target ?? "");
}

function requestNavigation({ global, addresses, rewrite }: Realm, url: string, target: string): void {
  const address = new URL(rewrite(url), global.document.baseURI).href;
  if (addresses.toArchived(address) === undefined) return;
  const frameName = target === "_parent" ? global.frameElement?.ownerDocument.defaultView?.name : target;
  const message: TargetMessage = { warcsmithTarget: frameName ?? "", address };
  // The top window is the banner, and its only frame holds the outermost page.
  const outermostPage = global.top === global ? global : global.top![0]!;
  outermostPage.postMessage(message, "*");
}

function answerNavigationRequests({ global, addresses }: Realm): void {
  function onMessage(event: MessageEvent<TargetMessage | undefined>): void {
    const { warcsmithTarget: frameName, address = "" } = event.data ?? {};
    if (frameName === undefined) return;
    // The page's own listeners must not see the shim's messages.
    event.stopImmediatePropagation();
    if (addresses.toArchived(address) === undefined) return;
    const frame = frameName ? findFrame(global, frameName) : undefined;
    if (frame) frame.src = address;
    else global.location.assign(address);
  }
  global.addEventListener("message", onMessage, { capture: true });
}

/** Makes links, forms and `window.open` load their page in the named frame, or else in the banner's frame. */
export function shimTargets(realm: Realm, isOutermost: boolean): void {
  const { global } = realm;
  if (isOutermost) answerNavigationRequests(realm);

  function onClick(event: MouseEvent): void {
    const link = event
      .composedPath()
      .find((node) => node instanceof global.HTMLAnchorElement || node instanceof global.HTMLAreaElement);
    if (!link || event.defaultPrevented || !/^https?:/.test(link.href)) return;
    const target = effectiveTarget(global, link);
    if (target === "" || target.toLowerCase() === "_self") return;
    event.preventDefault();
    requestNavigation(realm, link.href, target);
  }

  function onSubmit({ target: form }: SubmitEvent): void {
    if (!(form instanceof global.HTMLFormElement)) return;
    if (!findFrame(global, effectiveTarget(global, form) || "_self")) form.target = "_self";
  }

  global.addEventListener("click", onClick);
  global.addEventListener("submit", onSubmit, { capture: true });
  wrapMethod(global, "open", (_, [url, target]) => {
    // Like a pop-up blocker, allow another window only in response to the user's action.
    const isAllowed = target === "_self" || global.navigator.userActivation?.isActive;
    if (url && isAllowed) requestNavigation(realm, url as string, typeof target === "string" ? target : "");
    return null;
  });
}
