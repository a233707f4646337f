// Puts the chat on a page: in an element of the owner's, or in a panel behind a button.
/* global LANGUAGE, SETTINGS, STYLE */

import { Api } from "./api.js";
import { Chat } from "./chat.js";
import { button, element, icon, iconButton } from "./dom.js";
import { tr } from "./labels.js";
import { Saved } from "./saved.js";

const PHONE = matchMedia("(max-width: 540px), (max-height: 480px)"); // the panel fills the screen

function mount(script) {
  const { target, theme, page } = script.dataset;
  const parent = target ? document.querySelector(target) : document.body;
  if (!parent) return console.warn(`segue: no element matches data-target="${target}"`);
  if (parent.querySelector(":scope > segue-chat")) return; // some sites run a script on each page

  const base = new URL(".", script.src);
  const api = new Api(base, new Saved(`segue ${base}`));
  const root = isolatedRoot(parent, Boolean(target));
  if (["light", "dark"].includes(theme)) root.style.colorScheme = theme;
  if (SETTINGS.color) {
    root.style.setProperty("--brand", SETTINGS.color);
    root.style.setProperty("--on-brand", readableOn(SETTINGS.color));
  }
  const restore = target ? fill(root, api, page !== undefined) : float(root, api);
  restore();
  addEventListener("pageshow", ({ persisted }) => {
    if (!persisted) return;
    api.saved.load(); // Back has brought the page as it was left, before the latest turns
    restore();
  });
}

function isolatedRoot(parent, fills) {
  const host = element("segue-chat", { className: fills ? "fills" : "" });
  const shadow = host.attachShadow({ mode: "open" });
  const sheet = new CSSStyleSheet(); // a content security policy may forbid <style>, but not this
  sheet.replaceSync(STYLE);
  shadow.adoptedStyleSheets = [sheet];
  const root = shadow.appendChild(element("div", { className: "segue", lang: LANGUAGE }));
  // The site cannot see that a box has the focus, and would take "s" or "/" for its shortcuts.
  for (const type of ["keydown", "keypress", "keyup"]) {
    root.addEventListener(type, (event) => event.stopPropagation());
  }
  parent.append(host);
  return root;
}

function fill(root, api, isPage) {
  const chat = new Chat(api, SETTINGS, { isPage });
  root.classList.add(isPage ? "page" : "framed");
  root.append(chat.element);
  if (isPage) chat.focus();
  return () => chat.restore();
}

function float(root, api) {
  const { saved } = api;
  const closer = iconButton("close", tr("Close the chat"), close);
  const chat = new Chat(api, SETTINGS, { closer });
  const panel = element("dialog", { className: "panel", ariaLabel: SETTINGS.name }, chat.element);
  const launcher = button("launcher", open, icon("chat"), tr("Ask a question"));
  launcher.ariaHasPopup = "dialog";
  root.append(panel, launcher);
  let isStale; // a closed panel shows nothing, and so asks the server for nothing

  function open() {
    saved.set({ isOpen: true });
    if (PHONE.matches) panel.showModal();
    else panel.show();
    if (isStale) restore();
    chat.focus();
  }

  function restore() {
    isStale = false;
    chat.restore();
  }

  function close() {
    panel.close();
    launcher.focus();
  }

  panel.onclose = () => saved.set({ isOpen: panel.open });
  panel.onkeydown = ({ key, isComposing }) => {
    if (key === "Escape" && !isComposing) close();
  };
  panel.onclick = ({ target }) => {
    if (PHONE.matches && target.closest("a:not([target=_blank])")) close(); // or it hides the page
  };
  return () => {
    isStale = true;
    // Without taking the focus, and on a phone not at all: the visitor has come to read the page.
    if (!saved.isOpen || PHONE.matches) return panel.close();
    panel.open = true;
    restore();
  };
}

/** Returns black or white, whichever has the higher contrast by WCAG's formula. */
function readableOn(color) {
  const digits = color.length === 4 ? color.replace(/\w/g, "$&$&") : color;
  const [red, green, blue] = digits.match(/\w\w/g).map((pair) => {
    const share = parseInt(pair, 16) / 255;
    return share <= 0.04045 ? share / 12.92 : ((share + 0.055) / 1.055) ** 2.4;
  });
  return 0.2126 * red + 0.7152 * green + 0.0722 * blue > 0.179 ? "#000" : "#fff";
}

const ownScript = document.currentScript;
if (document.readyState !== "loading") mount(ownScript);
else document.addEventListener("DOMContentLoaded", () => mount(ownScript));
