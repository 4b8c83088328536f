// Draws the groups of rows that panel.py describes, and calls `change(name, value)` when one is used.
const SETTLE_MS = 1000;

function element(tag, properties = {}, ...children) {
  const made = Object.assign(document.createElement(tag), properties);
  made.append(...children);
  return made;
}

// Not the browser's own number box, which drops what it does not expect, and so reads "0,3" as 3.
function readNumber(typed, { low, high }) {
  const text = typed.trim().replace("−", "-");
  if (/^[+-]?[1-9]\d{0,2},\d{3}$/.test(text)) return { problem: "Write a point, or leave the comma out." };
  if (!/^[+-]?(\d+[.,]?\d*|[.,]\d+)(e[+-]?\d+)?$/i.test(text)) return { problem: "Write a number, such as 0.3." };
  const value = Number(text.replace(",", "."));
  return low <= value && value <= high ? { value } : { problem: `It goes from ${low} to ${high}.` };
}

// What is typed is a draft, as on the way to "-0.5" lie numbers that nobody asked for. Enter or a button
// sends it. So does leaving the box, unless it `moves` the robot. A draft that is dropped does not stay in sight.
function textBox(read, change, moves) {
  const box = element("input", { type: "text", className: "field", spellcheck: false, autocomplete: "off" });
  let inForce = "", draft = null;
  const set = (value) => {
    [draft, inForce, box.value] = [null, value, value];
    box.setCustomValidity("");
  };
  box.oninput = () => box.setCustomValidity((draft = read(box.value)).problem ?? "");
  box.send = () => {
    if (!draft || draft.problem) return;
    change(draft.value);
    set(draft.value);
  };
  box.onkeydown = ({ key }) => {
    if (key === "Escape") set(inForce);
    else if (key === "Enter") box.oninput();
    else return;
    if (box.reportValidity()) (box.send(), box.blur());
  };
  box.onblur = () => {
    if (box === document.activeElement) return;  // It is the window that was left.
    if (!moves) box.send();
    set(inForce);
  };
  return [box, (value) => (box === document.activeElement ? (inForce = value) : set(value))];
}

// It leaves the focus where it is until the click, so that a draft and the button that uses it go together.
function button(text, change) {
  const onclick = ({ target }) => {
    const field = document.activeElement;
    if (field.matches(".field")) {
      if (target.closest("details").contains(field) && !field.reportValidity()) return;
      field.send?.();
      field.blur();
    }
    change(text);
  };
  return element("button", { onclick, onmousedown: (event) => event.preventDefault() }, text);
}

// For each kind of row: its elements, and a function that shows the row's news in them.
const KINDS = {
  buttons({ options }, change) {
    const all = options.map((text) => button(text, change));
    return [all, ({ value }) => all.forEach((one, i) => (one.ariaPressed = value ? options[i] === value : null))];
  },
  choice({ options }, change) {
    const select = element("select", { className: "field" }, ...options.map((text) => new Option(text, text)));
    let byKey = false;  // Then it keeps the focus, or the next arrow would drive.
    select.onkeydown = () => (byKey = true);
    select.onfocus = select.onpointerdown = () => (byKey = false);
    select.onchange = () => (change(select.value), byKey || select.blur());
    return [[select], ({ value }) => select.value !== value && (select.value = value)];
  },
  number(row, change) {
    const [box, showInBox] = textBox((typed) => readNumber(typed, row), change, row.moves);
    const range = element("input", { type: "range", className: "field", step: "any" });
    range.oninput = () => {
      const { low, high } = row;
      const value = Math.min(Math.max(range.valueAsNumber.toFixed(high - low < 0.5 ? 3 : 2), low), high);
      showInBox(value);
      change(value);
    };
    range.onkeydown = (event) => {
      if (row.moves && (event.repeat || /^(Home|End|Page)/.test(event.key))) event.preventDefault();
    };
    const show = (news) => {
      row = news;
      if (range.matches(":active")) return;
      Object.assign(range, { min: row.low, max: row.high, value: row.value });
      showInBox(row.value);
    };
    return [row.slider ? [range, box] : [box], show];
  },
  text(_, change) {
    const [box, show] = textBox((value) => ({ value }), change, false);
    return [[box], ({ value }) => show(value)];
  },
  switch(_, change) {
    const box = element("input", { type: "checkbox", onchange: () => change(box.checked) });
    return [[box], ({ value }) => (box.checked = value)];
  },
  keys({ options }) {
    return [options.flatMap(([keys, meaning]) => [element("kbd", {}, keys), element("div", {}, meaning)]), () => {}];
  },
  picture() {
    const frame = element("div");
    let shown;
    return [[frame], ({ value: svg }) => svg !== shown && (frame.innerHTML = shown = svg)];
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
  const update = (news) => performance.now() - usedMs > SETTLE_MS && show(news);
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
    const keyOf = ({ kind, name, options }) => JSON.stringify([kind, name, options]);
    const update = ({ rows }) => sync(body, rows, keyOf, (row) => makeRow(row, change));
    return element("details", { open, update }, element("summary", {}, title), body);
  });
}
