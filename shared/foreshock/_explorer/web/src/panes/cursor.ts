import { type KeyboardEvent, useEffect, useId, useState } from "react";

/** The current row of a list that is driven from a text box with the arrow keys. */
export function useCursor(length: number) {
  const list = useId();
  const [wanted, moveTo] = useState(0);
  const at = Math.max(0, Math.min(wanted, length - 1));
  const idOf = (index: number) => `${list}-${index}`;
  const current = idOf(at);
  useEffect(() => {
    document.getElementById(current)?.scrollIntoView({ block: "nearest" });
  }, [current]);

  function step(event: KeyboardEvent) {
    if (event.key !== "ArrowDown" && event.key !== "ArrowUp") return;
    event.preventDefault();
    moveTo(at + (event.key === "ArrowDown" ? 1 : -1));
  }

  const box = { role: "combobox", "aria-expanded": true, "aria-controls": list, "aria-activedescendant": current };
  return { at, list, box, idOf, moveTo, step };
}
