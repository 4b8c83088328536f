// Added to viser's page: the banner, the stop button, keys and a gamepad. pages.py is the other end.
(() => {
  const REPORT_MS = 100, RETRY_MS = 1000;
  const held = new Set();
  const probe = document.createElement("canvas").getContext("webgl2");
  const info = probe?.getExtension("WEBGL_debug_renderer_info");
  const renderer = probe?.getParameter(info?.UNMASKED_RENDERER_WEBGL ?? probe.RENDERER);
  const gpu = !/swiftshader|llvmpipe|software/i.test(renderer ?? "software");
  let socket, keys = [];

  const add = (parent, tag, id, css) => {
    const element = parent.appendChild(document.createElement(tag));
    element.id = id;
    element.style.cssText = css;
    return element;
  };
  const overlay = add(document.body, "div", "go2", `position: fixed; z-index: 1000; top: 12px;
    display: flex; gap: 12px; align-items: flex-start; max-width: max(260px, 100vw - 640px);
    font: 14px/1.4 system-ui, sans-serif; pointer-events: none`);
  const stop = add(overlay, "button", "go2-stop", `flex: none; width: 104px; height: 104px; border-radius: 50%;
    border: 6px solid #fcc419; background: #e03131; color: white; font: bold 24px system-ui, sans-serif;
    cursor: pointer; pointer-events: auto`);
  const banner = add(overlay, "div", "go2-banner", "padding: 8px 14px; border-radius: 6px; overflow-wrap: anywhere");
  const title = add(banner, "div", "go2-title", "font-size: 20px; font-weight: 600");
  const lines = add(banner, "div", "go2-lines", "white-space: pre-line; font-variant-numeric: tabular-nums");
  stop.textContent = "STOP";
  const place = () => (overlay.style.left = innerWidth < 900 ? "12px" : "304px");  // Clear of the plots.
  addEventListener("resize", place);
  place();
  // viser's notices would lie under the banner.
  add(document.head, "style", "go2-style", "").textContent =
    ".mantine-Notifications-root { inset: auto auto 12px 304px !important }";

  function show(state) {
    keys = state.keys ?? [];
    title.textContent = state.title ?? "starting";
    lines.textContent = (state.lines ?? []).join("\n");
    banner.style.background = state.alarm ? "#c92a2a" : "#f1f3f5e0";
    banner.style.color = state.alarm ? "white" : "#212529";
    stop.hidden = !state.stop;
  }

  function report(...pressed) {
    // A hidden tab falls silent, and the server takes that for hands off.
    if (socket.readyState !== WebSocket.OPEN || document.hidden) return;
    const pad = [...(navigator.getGamepads?.() ?? [])].find((pad) => pad?.mapping === "standard");
    const axes = pad?.axes.map((axis) => Math.max(-1, Math.min(axis, 1)) || 0) ?? [];
    const buttons = pad?.buttons.flatMap((button, number) => (button.pressed ? [number] : [])) ?? [];
    socket.send(JSON.stringify({ held: [...held], pressed, axes, buttons, gpu }));
  }

  function connect() {
    socket = new WebSocket(`ws://${location.host}/page`);
    socket.onmessage = (event) => show(JSON.parse(event.data));
    socket.onclose = () => {
      held.clear();
      show({ title: "disconnected", lines: ["This page neither shows nor stops the robot."], alarm: true });
      setTimeout(connect, RETRY_MS);
    };
  }

  function release() {
    held.clear();
    report();
  }

  // In the capture phase, before viser moves its camera with the same keys.
  addEventListener("keydown", (event) => {
    const urgent = event.code === "Escape" || event.code === "KeyX";
    const typing = event.target.matches?.("input:not([type=checkbox]):not([readonly]), textarea");
    const shortcut = event.ctrlKey || event.metaKey || event.altKey;
    if (event.metaKey) release();  // macOS reports no key's release while it is down.
    if (!keys.includes(event.code) || ((typing || shortcut) && !urgent)) return;
    event.preventDefault();
    event.stopImmediatePropagation();
    if (event.repeat) return;
    held.add(event.code);
    report(event.code);
  }, true);
  addEventListener("keyup", (event) => {
    if (!held.delete(event.code)) return;
    event.preventDefault();
    report();
  }, true);
  addEventListener("blur", release);
  addEventListener("contextmenu", release);
  stop.onpointerdown = stop.onclick = () => report("Escape");

  // A tap on a gamepad's button can be shorter than the time between reports.
  let down = "";
  setInterval(() => {
    const pads = [...(navigator.getGamepads?.() ?? [])];
    const now = String(pads.map((pad) => pad?.buttons.map((button) => button.pressed)));
    if (now !== down) report();
    down = now;
  }, 20);
  setInterval(report, REPORT_MS);
  show({});
  connect();
})();
