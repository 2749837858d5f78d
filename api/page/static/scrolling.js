// Back, Forward and "Show more" keep the place on the page. The browser cannot do that, since views load later.

import { here } from "./address.js";

const main = document.querySelector("main");
const places = new Map();
let shown = {};
history.scrollRestoration = "manual";

/** Call it while the last view is still there. It returns what to call once the next one is. */
export function leavePlace() {
  const last = { top: scrollY, height: main.offsetHeight, list: main.querySelector(".list ol")?.scrollTop ?? 0 };
  places.set(shown.entry, last);
  return () => {
    if (!history.state) history.replaceState(Math.random(), "");
    const now = { entry: history.state, subject: here({ limit: null, wide: null }) };
    const kept = places.get(now.entry) ?? (now.subject === shown.subject ? last : null);
    const place = kept ?? { ...last, top: 0 };
    shown = now;
    // Parts that are still loading must not make the page too short for it.
    main.style.minHeight = place.top ? `${place.height}px` : "";
    main.querySelector(".list ol")?.scrollTo(0, place.list);
    if (!kept) main.querySelector(".list [aria-current]")?.scrollIntoView({ block: "nearest" });
    scrollTo(0, place.top);
  };
}
