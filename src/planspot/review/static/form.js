// The modal form that asks for the values of an edit.

import { createElement, getById, setChildren } from "planspot/dom.js";

/**
 * Show a form. It stays open, with the cause, if `submit` fails.
 * @param {object[]} form.fields Each has a `name` and a `label`, and optionally a `value`, a `hint`, `isRequired`, an
 *   input `type`, `options` as [value, text] pairs, and `onChange(value, inputsByName)`.
 * @param {Function} form.submit Receives all values and the changed values, by name.
 */
export function showForm(editor, { title, note, fields, submit }) {
  const dialog = getById("form-dialog");
  const inputs = Object.fromEntries(fields.map((field) => [field.name, createInput(field)]));
  const readValues = () =>
    fields.map(({ name, type }) => [name, inputs[name][type === "checkbox" ? "checked" : "value"]]);
  const initialValues = Object.fromEntries(readValues());
  for (const { name, onChange } of fields) inputs[name].oninput = () => onChange?.(inputs[name].value, inputs);

  const error = createElement("p.diagnostics", { role: "alert", hidden: "" });
  const saveButton = createElement("button.action.primary", {}, "Save");
  const onsubmit = async (event) => {
    event.preventDefault();
    const values = readValues();
    const changes = values.filter(([name, value]) => value !== initialValues[name]);
    saveButton.disabled = true;
    await editor.enqueue(
      async () => {
        await submit(Object.fromEntries(values), Object.fromEntries(changes));
        closeForm();
      },
      (text) => Object.assign(error, { textContent: text, hidden: false }),
    );
    saveButton.disabled = false;
  };
  const closeForm = () => {
    dialog.close();
    document.activeElement.blur();
  };
  const cancelButton = createElement("button.action", { type: "button", onclick: closeForm }, "Cancel");
  const form = createElement(
    "form",
    { onsubmit },
    createElement("h2", {}, title),
    note && createElement("p.muted", {}, note),
    fields.map(({ name, label }) => createElement("label", {}, createElement("span", {}, label), inputs[name])),
    error,
    createElement("div.actions", {}, saveButton, cancelButton),
  );
  setChildren(dialog, form).showModal();
  inputs[fields[0].name].select?.();
}

function createInput({ name, type = "text", value = "", hint, isRequired, options }) {
  const required = isRequired ? "" : null;
  const input = options
    ? createElement(
        "select",
        { name },
        options.map(([value, text]) => createElement("option", { value }, text)),
      )
    : createElement("input", { name, type, placeholder: hint, required, autocomplete: "off" });
  if (value !== "") input[type === "checkbox" ? "checked" : "value"] = value;
  return input;
}
