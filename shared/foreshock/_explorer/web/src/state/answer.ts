import { useEffect, useMemo, useState } from "react";

export interface Answer<T> {
  value?: T;
  error?: Error;
  retry(): void;
}

/** The answer to `ask`, which must be memoized. An answer to an earlier question is never returned. */
export function useAnswer<T>(ask: (() => Promise<T>) | null): Answer<T> {
  const [attempt, setAttempt] = useState(0);
  const [got, setGot] = useState<{ ask: unknown; attempt: number; value?: T; error?: Error }>();
  useEffect(() => {
    if (!ask) return;
    let wanted = true;
    Promise.resolve()
      .then(ask)
      .then(
        (value) => wanted && setGot({ ask, attempt, value }),
        (error) => wanted && setGot({ ask, attempt, error: error instanceof Error ? error : new Error(String(error)) }),
      );
    return () => {
      wanted = false;
    };
  }, [ask, attempt]);
  const current = got?.ask === ask && got.attempt === attempt ? got : undefined;
  return { value: current?.value, error: current?.error, retry: () => setAttempt(attempt + 1) };
}

/** Keeps the identity of plain data for as long as its content is the same. */
export function useStable<T>(value: T): T {
  const text = JSON.stringify(value);
  return useMemo(() => JSON.parse(text) as T, [text]);
}
