// Added to viser's page, after panel.js: the banner, keys and a gamepad. pages.py is the other end.
const REPORT_MS = 100, RETRY_MS = 1000, OLD_MS = 1000;
const part = (name) => document.getElementById(`go2-${name}`);
const held = new Set();
const probe = document.createElement("canvas").getContext("webgl2");
const info = probe?.getExtension("WEBGL_debug_renderer_info");
const renderer = probe?.getParameter(info?.UNMASKED_RENDERER_WEBGL ?? probe.RENDERER);
const gpu = !/swiftshader|llvmpipe|software/i.test(renderer ?? "software");
let socket, state = {}, veil, canDraw = true;

function show(news) {
  Object.assign(state, news);
  const { banner, panel = [], plots = [] } = state;
  if (news.banner) {
    part("title").textContent = banner.title;
    part("lines").textContent = banner.lines.join("\n");
    part("banner").classList.toggle("alarm", banner.alarm);
    part("safety").hidden = !banner.drives;
    part("next").hidden = !banner.next;
    if (part("next").value !== banner.next) {
      Object.assign(part("next"), { value: banner.next, textContent: `next: ${banner.next}` });
    }
  }
  drawGroups(part("panel"), panel, change);
  drawGroups(part("plots"), plots, change);
  if ("old" in news) {
    // Put off for as long as the picture is new. The browser runs an animation even while scripts are frozen.
    veil?.cancel();
    veil = part("old").animate({ opacity: [news.old ? 1 : 0, 1] }, {
      delay: news.old ? 0 : OLD_MS, duration: 200, fill: "both",
    });
  }
}

function report(events = {}) {
  // A hidden tab falls silent, and the server takes that for hands off.
  if (socket.readyState !== WebSocket.OPEN || document.hidden) return;
  const pad = [...(navigator.getGamepads?.() ?? [])].find((pad) => pad?.mapping === "standard");
  const axes = pad?.axes.map((axis) => Math.max(-1, Math.min(axis, 1)) || 0) ?? [];
  const buttons = pad?.buttons.flatMap((button, number) => (button.pressed ? [number] : [])) ?? [];
  // scene.py moves this node with each pose, and viser applies both as it draws a frame.
  const drawn_s = canDraw ? window.__viserMutable?.nodeRefFromName["/stamp"]?.position.x : undefined;
  socket.send(JSON.stringify({ held: [...held], axes, buttons, gpu, drawn_s, ...events }));
}

const press = (key) => report({ pressed: [key] });
const change = (name, value) => report({ changed: [[name, value]] });

function save(content) {
  const href = URL.createObjectURL(content);
  element("a", { href, download: state.download }).click();
  setTimeout(() => URL.revokeObjectURL(href), 60_000);
}

function connect() {
  socket = new WebSocket(`ws://${location.host}/page`);
  socket.onmessage = ({ data }) => (data instanceof Blob ? save(data) : show(JSON.parse(data)));
  socket.onclose = () => {
    held.clear();
    state = {};
    show({ banner: { title: "disconnected", lines: ["This page neither shows nor stops the robot."], alarm: true } });
    setTimeout(connect, RETRY_MS);
  };
}

function release() {
  held.clear();
  report();
}

// A box takes only the keys that it has a use for, and never Esc.
function isTyping({ target, code }) {
  if (target.matches?.("[type=number]")) return !/^(Key|Space|Escape)/.test(code);
  return target.matches?.("[type=text]") && code !== "Escape";
}

// In the capture phase, before viser moves its camera with the same keys.
addEventListener("keydown", (event) => {
  const shortcut = (event.ctrlKey || event.metaKey || event.altKey) && event.code !== "Escape";
  if (event.metaKey) release();  // macOS reports no key's release while it is down.
  if (!state.keys?.includes(event.code) || isTyping(event) || shortcut) return;
  event.preventDefault();
  event.stopImmediatePropagation();
  if (event.repeat) return;
  if (event.target.matches?.("input")) event.target.blur();
  held.add(event.code);
  press(event.code);
}, true);
addEventListener("keyup", (event) => {
  if (!held.delete(event.code)) return;
  event.preventDefault();
  report();
}, true);
addEventListener("blur", release);
addEventListener("contextmenu", release);
// An open list hides the release of a key from the page.
addEventListener("focusin", ({ target }) => target.matches?.("select") && release());
addEventListener("webglcontextlost", () => (canDraw = false), true);
addEventListener("webglcontextrestored", () => (canDraw = true), true);
part("stop").onpointerdown = part("stop").onclick = () => press("Escape");
part("halt").onpointerdown = part("halt").onclick = () => press("Space");
part("next").onclick = () => change("next", part("next").value);

// A tap on a gamepad's button can be shorter than the time between reports.
let down = "";
setInterval(() => {
  const pads = [...(navigator.getGamepads?.() ?? [])];
  const now = String(pads.map((pad) => pad?.buttons.map((button) => button.pressed)));
  if (now !== down) report();
  down = now;
}, 20);
setInterval(() => report(), REPORT_MS);
connect();
