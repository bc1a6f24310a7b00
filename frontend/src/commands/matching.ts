/** Returns the items whose label has every word of the search. An exact label leads, then those that start so. */
export function matching<T extends { label: string }>(items: T[], search: string): T[] {
  const wanted = search.trim().toLowerCase();
  const words = wanted.split(/\s+/);
  const rank = ({ label }: T) => (label.toLowerCase() === wanted ? 0 : label.toLowerCase().startsWith(wanted) ? 1 : 2);
  return items
    .filter(({ label }) => words.every((word) => label.toLowerCase().includes(word)))
    .sort((a, b) => rank(a) - rank(b));
}
