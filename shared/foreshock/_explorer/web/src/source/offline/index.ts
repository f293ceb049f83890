// Answers from the snapshot in the file. No SQL rule lives here: the engine has labelled every edge beforehand.

import type { Overview, Source } from "../types";
import type { DetailChunk, Edges, Estate } from "./format";
import { CHANGES, impact } from "./impact";
import { Paths } from "./paths";
import { searchColumns } from "./search";
import { Snapshot } from "./snapshot";

export async function offlineSource(boot: { snapshot: string }): Promise<Source> {
  const snapshot = await Snapshot.open(boot.snapshot);
  const { head } = snapshot;
  let opened: Promise<Paths> | undefined;
  const paths = () => (opened ??= snapshot.part<Edges>("edges").then((edges) => new Paths(snapshot, edges)));
  return {
    changes: CHANGES,
    overview: async () => overview(snapshot),
    searchColumns: async (text) => searchColumns(head, await snapshot.part<Estate>("estate"), text),
    async detail(id, chosen) {
      const node = snapshot.number(id);
      const found = (await snapshot.chunk<DetailChunk>("details", node))[node % head.chunk]!;
      snapshot.unpackWhenIdle();
      return { ...found[0], highlights: chosen.length ? (await paths()).highlights(found, chosen) : [] };
    },
    paths: async (chosen, direction, depth) => (await paths()).around(chosen, direction, depth),
    impact: (question) => impact(snapshot, question),
    breaks: async () => head.breaks,
  };
}

function overview(snapshot: Snapshot): Overview {
  const { project, notes, nodes } = snapshot.head;
  const summaries = nodes.map(([id, name, tool, type, owner, materialization, group, parents]) => {
    return { id, name, tool, type, materialization, owner, group, parents: parents.map((each) => snapshot.id(each)) };
  });
  return { project, notes, nodes: summaries };
}
