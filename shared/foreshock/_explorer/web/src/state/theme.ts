import { useLayoutEffect, useState, useSyncExternalStore } from "react";

export type Theme = "light" | "dark";

const prefersDark = matchMedia("(prefers-color-scheme: dark)");
// frameElement is null unless the page that frames this one has the same origin.
const host = window.frameElement?.ownerDocument.documentElement;

function surrounding(): Theme {
  if (host?.classList.contains("dark")) return "dark";
  if (host?.classList.contains("light")) return "light";
  return prefersDark.matches ? "dark" : "light";
}

function subscribe(tell: () => void): () => void {
  const observer = new MutationObserver(tell);
  if (host) observer.observe(host, { attributeFilter: ["class"] });
  prefersDark.addEventListener("change", tell);
  return () => {
    observer.disconnect();
    prefersDark.removeEventListener("change", tell);
  };
}

/** Airflow's theme or else the system's. The toggle holds until that changes. */
export function useTheme(): [Theme, () => void] {
  const around = useSyncExternalStore(subscribe, surrounding);
  const [choice, setChoice] = useState({ around, theme: around });
  if (choice.around !== around) setChoice({ around, theme: around });
  const { theme } = choice;
  useLayoutEffect(() => {
    document.documentElement.dataset.theme = theme;
  }, [theme]);
  return [theme, () => setChoice({ around, theme: theme === "dark" ? "light" : "dark" })];
}
