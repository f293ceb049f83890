/** All that can be reached, each after what it leads to. Safe against cycles and long chains. */
export function depthFirst(starts: Iterable<number>, onward: (node: number) => number[]): number[] {
  const finished: number[] = [];
  const seen = new Set<number>();
  const stack = [{ node: -1, ahead: [...starts].values() }];
  for (let top = stack.at(-1); top; top = stack.at(-1)) {
    const next = top.ahead.next().value;
    if (next === undefined) finished.push(stack.pop()!.node);
    else if (!seen.has(next)) {
      seen.add(next);
      stack.push({ node: next, ahead: onward(next).values() });
    }
  }
  return finished.slice(0, -1);
}
