// Making the page's elements. Text goes in only as text nodes, so nothing from the data can become markup.

export function byId(id) {
  return document.getElementById(id);
}

/** Make an element. `kind` is a tag with any classes, as in "span.swatch", and a child is an element or text. */
export function make(kind, properties = {}, ...children) {
  const [tag, ...classes] = kind.split(".");
  const element = Object.assign(document.createElement(tag), properties);
  element.classList.add(...classes);
  element.append(...children);
  return element;
}

/** Wrap the user's text, so that it is cut where it lacks room, and can't reverse the text around it. */
export function userText(text) {
  return make("bdi", text.length > 20 ? { title: text } : {}, text);
}

export function button(label, onclick, ariaLabel = null) {
  return make("button", { type: "button", onclick, ariaLabel }, label);
}

export function swatch(colour) {
  return make("span.swatch", { style: `background: ${colour}` });
}

/** Make a list of [name, value] pairs. */
export function pairs(entries) {
  const parts = entries.flatMap(([name, value]) => [make("dt", {}, userText(name)), make("dd", {}, userText(value))]);
  return make("dl", {}, ...parts);
}
