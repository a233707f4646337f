// The dialog that asks for a key.

import { button, element } from "./dom.js";
import { tr } from "./labels.js";

/** Resolves to a key that the server accepts, to "" for no key, or to null if it is cancelled. */
export function askForKey(api, parent) {
  let key = null;
  const input = element("input", { type: "password", autocomplete: "off", required: true });
  const problem = element("p", { className: "problem", role: "alert" });
  const finish = (given) => {
    key = given;
    dialog.close();
  };
  const buttons = element(
    "div",
    { className: "buttons" },
    api.saved.key && button("link", () => finish(""), tr("Forget my key")),
    button("chip", () => finish(null), tr("Cancel")),
    element("button", { className: "chip primary" }, tr("Continue")),
  );
  const form = element("form", {}, element("label", {}, tr("API key"), input), problem, buttons);
  const title = element("h2", {}, tr("Enter your key"));
  const dialog = element("dialog", { className: "key", ariaLabel: title.textContent }, title, form);

  input.oninput = () => problem.replaceChildren();
  form.onsubmit = async (event) => {
    event.preventDefault();
    const given = input.value.trim();
    try {
      await api.checkKey(given);
      finish(given);
    } catch (failure) {
      problem.textContent = failure.kind === "locked" ? tr("That key was not accepted.") : failure.message;
      input.select();
    }
  };
  parent.append(dialog);
  dialog.showModal();
  return new Promise((resolve) => {
    dialog.onclose = () => {
      dialog.remove();
      resolve(key);
    };
  });
}
