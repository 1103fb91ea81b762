"use strict";
// The view lives in the address, as #place&name=value&..., so that a reload or a link gives it again.
// A browser sends no part after the # to a server.

const view = (() => {
  const listeners = [];
  let place, settings;

  function read() {
    const [first, ...rest] = location.hash.slice(1).split("&");
    [place, settings] = [first, new URLSearchParams(rest.join("&"))];
  }

  const address = () => `#${[place, String(settings)].join("&").replace(/&$/, "")}`;

  function reveal() {
    const target = document.getElementById(place);
    if (!target) return;
    target.scrollIntoView();
    if (!target.hasAttribute("tabindex")) target.tabIndex = -1;
    target.focus({ preventScroll: true });
  }

  addEventListener("hashchange", () => {
    const before = String(settings);
    read();
    if (String(settings) !== before) listeners.forEach((listener) => listener());
    reveal();
  });

  read();
  return {
    get: (name) => settings.get(name),

    // A setting without a value is left out. The address then opens at the section that holds `control`.
    set(changes, control) {
      for (const [name, value] of Object.entries(changes)) {
        if (value) settings.set(name, value);
        else settings.delete(name);
      }
      place = control.closest("main > section")?.id ?? place;
      history.replaceState(null, "", address());
    },

    // The listener runs at once, and again whenever the reader goes to another address on this page.
    follow(listener) {
      listeners.push(listener);
      listener();
    },

    goTo(id) {
      place = id;
      history.pushState(null, "", address());
      reveal();
    },

    reveal,
  };
})();
