import type { Source } from "../types";
import { unpack } from "./unpack";

export function offlineSource(boot: { snapshot: string }): Promise<Source> {
  return unpack<Source>(boot.snapshot);
}
