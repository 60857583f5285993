// A click is meant for what the person saw. So what has just come under the pointer takes none, for a moment.
//
// Whatever can be decided about has `data-shown`, which names it and its version.

const MOMENT_MILLISECONDS = 800;

/** @type {[number, number] | null} */
let pointer = null;
let pointedAt = "";
let isHolding = false;

/** @returns {HTMLElement | null | undefined} */
const underPointer = () => pointer && document.elementFromPoint(...pointer)?.closest("[data-shown]");

function noteWhatIsPointedAt() {
  pointedAt = underPointer()?.dataset.shown ?? "";
}

function holdWhatHasArrived() {
  const element = underPointer();
  if (!element || element.dataset.shown === pointedAt) return;
  isHolding = true;
  element.setAttribute("data-moved", "");
  setTimeout(() => {
    element.removeAttribute("data-moved");
    isHolding = false;
    noteWhatIsPointedAt();
  }, MOMENT_MILLISECONDS);
}

/** @param {PointerEvent} event */
function onPointer(event) {
  pointer = [event.clientX, event.clientY];
  if (!isHolding) noteWhatIsPointedAt();
}

/** @param {MouseEvent} event */
function refuseSecondClick(event) {
  if (event.detail < 2 || !(event.target instanceof Element) || !event.target.closest("button:not(.repeats)")) return;
  event.preventDefault();
  event.stopPropagation();
}

export function keepSteady() {
  addEventListener("pointermove", onPointer, true);
  addEventListener("pointerdown", onPointer, true);
  addEventListener("click", refuseSecondClick, true);
  const changes = { subtree: true, childList: true, characterData: true, attributeFilter: ["data-shown"] };
  new MutationObserver(holdWhatHasArrived).observe(document.body, changes);
}
