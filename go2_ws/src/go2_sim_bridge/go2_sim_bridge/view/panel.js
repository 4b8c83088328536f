// Draws the groups of rows that panel.py describes, and calls `change(name, value)` when one is used.
const SETTLE_MS = 1000;

function element(tag, properties = {}, ...children) {
  const made = Object.assign(document.createElement(tag), properties);
  made.append(...children);
  return made;
}

// For each kind of row: its elements, and a function that shows a value in them.
const KINDS = {
  buttons({ options }, change) {
    const all = options.map((text) => element("button", { onclick: () => change(text) }, text));
    return [all, (value) => all.forEach((button, i) => (button.ariaPressed = value ? options[i] === value : null))];
  },
  choice({ options }, change) {
    const select = element("select", {}, ...options.map((text) => new Option(text, text)));
    select.onchange = () => (change(select.value), select.blur());
    return [[select], (value) => select.value !== value && (select.value = value)];
  },
  number({ low, high, slider }, change) {
    const box = element("input", { type: "number", min: low, max: high, step: "any", required: true });
    // Only Enter sends: on the way to "-0.5" lie numbers that nobody asked for.
    box.onkeydown = ({ key }) => {
      if (key !== "Enter" || !box.reportValidity()) return;
      change(box.valueAsNumber);
      box.blur();
    };
    const range = element("input", { type: "range", min: low, max: high, step: "any" });
    const digits = high - low < 0.5 ? 3 : 2;
    range.oninput = () => {
      box.value = Math.min(Math.max(range.valueAsNumber.toFixed(digits), low), high);
      change(box.valueAsNumber);
    };
    const show = (value) => {
      if (box !== document.activeElement && !range.matches(":active")) box.value = range.value = value;
    };
    return [slider ? [range, box] : [box], show];
  },
  text(_, change) {
    const box = element("input", { type: "text", spellcheck: false, onchange: () => change(box.value) });
    box.onkeydown = ({ key }) => {
      if (key === "Enter") box.blur();
    };
    return [[box], (value) => box !== document.activeElement && (box.value = value)];
  },
  switch(_, change) {
    const box = element("input", { type: "checkbox", onchange: () => change(box.checked) });
    return [[box], (value) => (box.checked = value)];
  },
  keys({ options }) {
    return [options.flatMap(([keys, meaning]) => [element("kbd", {}, keys), element("div", {}, meaning)]), () => {}];
  },
  picture() {
    const frame = element("div");
    let shown;
    return [[frame], (svg) => svg !== shown && (frame.innerHTML = shown = svg)];
  },
};

function makeRow(row, change) {
  let usedMs = -Infinity;
  const [parts, show] = KINDS[row.kind](row, (value) => {
    // Its effect is still to come, so for a moment it keeps what the user gave it.
    if (row.kind !== "buttons") usedMs = performance.now();
    change(row.name, value);
  });
  const label = row.label ? [element("span", {}, row.label)] : [];
  if (row.label && row.kind !== "buttons") parts.forEach((part) => (part.ariaLabel = row.label));
  const update = ({ value }) => performance.now() - usedMs > SETTLE_MS && show(value);
  return element("div", { className: `row ${row.kind}`, update }, ...label, ...parts);
}

// Elements that are still wanted stay in place, and so keep the focus and what is typed in them.
function sync(parent, items, keyOf, make) {
  const before = [...parent.children];
  const wanted = items.map((item) => {
    const key = keyOf(item);
    return before.find((child) => child.key === key) ?? Object.assign(make(item), { key });
  });
  before.filter((child) => !wanted.includes(child)).forEach((child) => child.remove());
  wanted.forEach((child, i) => {
    if (parent.children[i] !== child) parent.insertBefore(child, parent.children[i] ?? null);
    child.update(items[i]);
  });
}

function drawGroups(parent, groups, change) {
  sync(parent, groups, (group) => group.title, ({ title, open }) => {
    const body = element("div");
    const update = ({ rows }) =>
      sync(body, rows, (row) => JSON.stringify({ ...row, value: null }), (row) => makeRow(row, change));
    return element("details", { open, update }, element("summary", {}, title), body);
  });
}
