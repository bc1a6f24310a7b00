interface Linked {
  id: string;
  parents: string[];
  outputs: string[];
}

/**
 * Ticking a node ticks its ancestors, and clearing it clears its descendants. A node and its outputs go together.
 * `nodes` lists parents first.
 */
export function toggled(nodes: Linked[], chosen: ReadonlySet<string>, id: string): Set<string> {
  const reached = new Set([nodes.find((node) => node.outputs.includes(id))?.id ?? id]);
  if (chosen.has(id)) {
    for (const node of nodes) if (node.parents.some((parent) => reached.has(parent))) reached.add(node.id);
    return new Set([...chosen].filter((each) => !reached.has(each)));
  }
  for (const node of [...nodes].reverse())
    if (reached.has(node.id)) [...node.parents, ...node.outputs].forEach((each) => reached.add(each));
  return new Set([...chosen, ...reached]);
}
