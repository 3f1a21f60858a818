// What holds for clicks and keys on every page.

/** Two taps this close together, in milliseconds and in pixels, are one. */
const doubleTap = { time: 400, distance: 24 };

/**
 * Drops the second half of a double click on a button. By then another may be in its place, such as
 * the next row's, or the one that undoes the first. A button with `data-repeats` takes every click.
 */
function dropSecondClicks(): void {
  let first: MouseEvent | undefined;
  let touched = false;
  addEventListener("pointerdown", (e) => (touched = e.pointerType === "touch"), { capture: true });
  addEventListener(
    "click",
    (e) => {
      // Not every browser counts taps. A click that a key made has no count.
      const soon = touched && first && e.detail > 0 && e.timeStamp - first.timeStamp < doubleTap.time;
      const near = first && Math.hypot(e.clientX - first.clientX, e.clientY - first.clientY) < doubleTap.distance;
      if (near && (e.detail > 1 || soon)) {
        e.preventDefault();
        e.stopPropagation();
      } else {
        first = e.target instanceof Element && e.target.closest("button:not([data-repeats])") ? e : undefined;
      }
    },
    { capture: true },
  );
}

/** Escape leaves a field for the nearest thing around it that takes keys. In a dialog, it closes that. */
function leaveFieldsOnEscape(): void {
  addEventListener("keydown", (e) => {
    const field = e.target;
    if (e.key !== "Escape" || !(field instanceof HTMLElement) || !field.matches("input, textarea, select")) return;
    if (field.closest("dialog")) return;
    e.preventDefault(); // which would empty a search field
    field.blur();
    field.parentElement?.closest<HTMLElement>("[tabindex]")?.focus({ preventScroll: true });
  });
}

export function handleGestures(): void {
  dropSecondClicks();
  leaveFieldsOnEscape();
}
