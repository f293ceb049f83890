import { SourceError } from "../types";

/** JSON that was gzipped, then written as base64. */
export async function unpack<T>(packed: string): Promise<T> {
  if (typeof DecompressionStream === "undefined") {
    throw new SourceError("This browser is too old for the file. Use a current one.", "refused");
  }
  try {
    const text = atob(packed);
    const bytes = new Uint8Array(text.length);
    for (let at = 0; at < text.length; at++) bytes[at] = text.charCodeAt(at);
    const stream = new Blob([bytes]).stream().pipeThrough(new DecompressionStream("gzip"));
    return (await new Response(stream).json()) as T;
  } catch {
    throw new SourceError("This file is damaged. Write it again with `foreshock build-app`.", "refused");
  }
}
