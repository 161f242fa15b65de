// No gesture may carry over to the next screen: not a double click, a double tap, or a key that is held or bounces.

const BRIEF = 400; // milliseconds
const NEAR = 40; // pixels

export function guardGestures(area, screen) {
  let last = { screen: null, time: 0 };

  function guard(event, repeats) {
    if (repeats && last.screen !== screen()) {
      event.preventDefault();
      event.stopPropagation();
    } else {
      last = { screen: screen(), time: event.timeStamp, key: event.key, x: event.clientX, y: event.clientY };
    }
  }

  const soon = (event) => event.timeStamp - last.time < BRIEF;
  const doubleTap = (event) => event.pointerType === "touch" && soon(event) && Math.hypot(event.clientX - last.x, event.clientY - last.y) < NEAR;
  area.addEventListener("click", (event) => event.detail && guard(event, event.detail > 1 || doubleTap(event)), true);
  area.addEventListener("keydown", (event) => {
    if (event.key === "Enter" || event.key === " ") guard(event, event.repeat || (event.key === last.key && soon(event)));
  }, true);
}
