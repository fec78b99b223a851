// What the views are made of. Strings enter the page only through append(), which makes them text.
const COLOURS = ["#2a8c82", "#4a72c4", "#b9802a", "#8b5fbf", "#c2527c", "#5c8f3a", "#2f86ad", "#a3623f"];

/** element("div.a.b", ...children). Children that are false, null or undefined are left out. */
export function element(kind, ...children) {
  const [tag, ...classes] = kind.split(".");
  const made = document.createElement(tag);
  made.classList.add(...classes);
  made.append(...children.flat().filter(child => child !== false && child != null));
  return made;
}

export function styled(made, style, title = "") {
  Object.assign(made.style, style);
  made.title = title;
  return made;
}

/** A shard keeps its colour, whichever others come and go. */
export function coloured(shard, made) {
  const number = Number(shard.split("-")[1]);
  made.style.setProperty("--shard", number ? COLOURS[(number - 1) % COLOURS.length] : "#77726a");
  return made;
}

export const count = number => number.toLocaleString("en");
export const percent = share => `${Math.round(100 * share)}%`;
export const width = share => `${100 * Math.min(1, share || 0)}%`;
export const sum = (items, field) => items.reduce((total, item) => total + item[field], 0);
export const most = (items, field) => Math.max(0, ...items.map(item => item[field]));
export const faint = text => element("span.faint", text);
export const line = (left, right) => element("div.line", element("span", left), element("span", right));
export const bar = (share, kind = "div.bar") => element(kind, styled(element("div"), {width: width(share)}));
export const orElse = (children, text) => (children.length ? children : [element("p.faint", text)]);

export function bytes(size) {
  const units = ["B", "KB", "MB", "GB", "TB", "PB"];
  const power = Math.min(units.length - 1, Math.floor(Math.log2(Math.max(1, size)) / 10));
  return `${(size / 1024 ** power).toFixed(power ? 1 : 0)} ${units[power]}`;
}

export function duration(micros) {
  const [unit, name] = [[6e7, "min"], [1e6, "s"], [1e3, "ms"]].find(([least]) => micros >= least) ?? [1, "µs"];
  return `${count(Number((micros / unit).toPrecision(3)))} ${name}`;
}

/** A percentile is known to lie within a bound of the histogram, of which the last is a minute. */
export const within = micros => (micros > 6e7 ? "> 1 min" : `≤ ${duration(micros)}`);

export function moment(millis) {
  const date = new Date(millis);
  return date.toDateString() === new Date().toDateString() ? date.toLocaleTimeString() : date.toLocaleString();
}

export const listed = names => new Intl.ListFormat("en").format(names);

/** A command to paste. One click selects all of it. */
export const pasted = text => element("code.paste", text);

/** A heading that starts with # is that of a column of numbers. A narrow screen shows each row as a block. */
export function table(headings, rows) {
  const cell = (tag, content, i) => {
    const made = element(headings[i].startsWith("#") ? `${tag}.number` : tag, content);
    made.dataset.label = headings[i].replace("#", "");
    return made;
  };
  return element("table",
    element("tr.headings", headings.map((heading, i) => cell("th", heading.replace("#", ""), i))),
    rows.map(row => element("tr", row.map((content, i) => cell("td", content, i)))));
}

/** Gives the place these children, and touches only what differs. So a selection outlasts the changes around it. */
export function patch(place, children) {
  let old = place.firstChild;
  children.forEach((child, i) => {
    let same = old;
    while (same && !same.isEqualNode(child)) same = same.nextSibling;
    if (same) {
      while (old !== same) old = removed(old);
    } else if (old?.nodeName === child.nodeName && !children.slice(i + 1).some(later => later.isEqualNode(old))) {
      change(old, child);
    } else {
      place.insertBefore(child, old);
      return;
    }
    old = old.nextSibling;
  });
  while (old) old = removed(old);
}

function removed(node) {
  const next = node.nextSibling;
  node.remove();
  return next;
}

function change(old, wanted) {
  if (old.nodeType === Node.TEXT_NODE) {
    let shared = 0;
    while (shared < old.length && old.data[shared] === wanted.data[shared]) shared++;
    old.replaceData(shared, old.length - shared, wanted.data.slice(shared));
    return;
  }
  for (const name of old.getAttributeNames()) {
    if (!wanted.hasAttribute(name)) old.removeAttribute(name);
  }
  for (const {name, value} of wanted.attributes) {
    // The page's policy refuses a style as an attribute.
    if (name === "style") old.style.cssText = value;
    else old.setAttribute(name, value);
  }
  patch(old, [...wanted.childNodes]);
}
