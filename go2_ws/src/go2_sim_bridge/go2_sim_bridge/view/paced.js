// Runs before viser, whose socket is in a worker: answers each batch that the page has taken. See paced.py.
window.Worker = class extends Worker {
  constructor(...options) {
    super(...options);
    this.addEventListener("message", ({ data }) => {
      if (data?.type === "message_batch") this.postMessage({ type: "send", message: "taken" });
    });
  }
};
