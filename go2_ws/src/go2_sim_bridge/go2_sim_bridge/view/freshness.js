// Covers a live page's banner and scene when they are out of date, and knows how long the page may steer.
const OLD_MS = 1000, GRACE_MS = 200;
const part = (name) => document.getElementById(`go2-${name}`);
// All by performance.now(): when the last update was asked for, when the veil that is on the screen falls,
// and when the page was last found to be behind.
let askedMs = 0, veilMs = 0, behindMs = -Infinity;

// The browser runs an animation even while scripts are frozen. In GRACE_MS the robot's command is withdrawn.
function cover(name, atMs) {
  part(name).getAnimations().forEach((animation) => animation.cancel());
  part(name).animate({ opacity: [0, 1] }, { delay: atMs + GRACE_MS, duration: 100, fill: "both" }).startTime = 0;
}

function asked() {
  askedMs = performance.now();
}

// An update has come. However long it has waited here, it was not sent before it was asked for.
function renew(pictureIsOld, bannerAgeMs) {
  const nowMs = performance.now(), untilMs = askedMs + OLD_MS;
  cover("late", untilMs - bannerAgeMs);
  if (pictureIsOld || untilMs < nowMs || (veilMs && veilMs < nowMs)) behindMs = nowMs;
  if (nowMs - behindMs < OLD_MS) {  // So that the veil of a slow page does not flicker.
    veilMs = 0;
    return cover("old", -OLD_MS);
  }
  cover("old", untilMs);
  // The veil's new time counts once a frame has taken it to the screen.
  requestAnimationFrame(() => setTimeout(() => behindMs < nowMs && (veilMs = untilMs)));
}

// The banner then says so itself.
function disconnected() {
  part("late").getAnimations().forEach((animation) => animation.cancel());
}

const steersForMs = () => veilMs - performance.now();
