interface Linked {
  id: string;
  parents: string[];
}

/** Ticking a node ticks its ancestors, and clearing it clears its descendants. `nodes` lists parents first. */
export function toggled(nodes: Linked[], chosen: ReadonlySet<string>, id: string): Set<string> {
  const reached = new Set([id]);
  if (chosen.has(id)) {
    for (const node of nodes) if (node.parents.some((parent) => reached.has(parent))) reached.add(node.id);
    return new Set([...chosen].filter((each) => !reached.has(each)));
  }
  for (const node of [...nodes].reverse()) if (reached.has(node.id)) node.parents.forEach((each) => reached.add(each));
  return new Set([...chosen, ...reached]);
}
