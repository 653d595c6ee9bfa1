// Runs in every frame before the page's own scripts. A page that tampers with it only changes when it is read.
(() => {
  const SOON_MS = 2500;
  const POLLING_REPEATS = 3;
  const waiting = new Set();
  const repeating = new Set();
  const scheduled = new Map();
  const roots = [];

  const watchTimers = (name, isInterval) => {
    const original = window[name];
    window[name] = function (work, delay, ...rest) {
      if (typeof work !== "function" || delay > SOON_MS) return original(work, delay, ...rest);
      const kind = `${delay} ${Function.prototype.toString.call(work).slice(0, 200)}`;
      const repeats = (scheduled.get(kind) ?? 0) + 1;
      if (scheduled.size < 10_000) scheduled.set(kind, repeats);
      const run = function (...values) {
        if (!isInterval) forget(id);
        return work.apply(this, values);
      };
      const id = original(run, delay, ...rest);
      (isInterval || repeats > POLLING_REPEATS ? repeating : waiting).add(id);
      return id;
    };
  };
  const forget = (id) => waiting.delete(id) || repeating.delete(id);
  watchTimers("setTimeout", false);
  watchTimers("setInterval", true);
  for (const name of ["clearTimeout", "clearInterval"]) {
    const original = window[name];
    window[name] = (id) => (forget(id), original(id));
  }

  // A closed shadow root is shown like any other, so it has to be readable.
  const attachShadow = Element.prototype.attachShadow;
  Element.prototype.attachShadow = function (options) {
    const root = attachShadow.call(this, { ...options, mode: "open" });
    roots.push(root);
    return root;
  };

  // Behind this page lies only the blank one that the tab began with.
  History.prototype.back = History.prototype.go = () => {};

  const state = () => {
    const sum = {
      chars: roots.reduce((chars, root) => chars + root.textContent.length, document.body?.textContent.length ?? 0),
      waiting: waiting.size,
      repeating: repeating.size,
    };
    for (let index = 0; index < window.length; index++) {
      try {
        const inner = window[index].__webreach();
        for (const name in sum) sum[name] += inner[name];
      } catch {} // a frame of another origin
    }
    return sum;
  };
  Object.defineProperty(window, "__webreach", { value: state });
})();
