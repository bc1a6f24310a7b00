from collections import Counter
from collections.abc import Iterable


def unique_names(names: Iterable[str]) -> list[str]:
    """Spark ignores case, so `id` and `ID` clash. A later twin gets a number that no other column has."""
    wanted = [name if name.strip() else f"column_{position}" for position, name in enumerate(names, 1)]
    taken = {name.casefold() for name in wanted}
    seen: Counter[str] = Counter()
    unique = []
    for name in wanted:
        key, free = name.casefold(), name
        seen[key] += 1
        if seen[key] > 1:
            while (free := f"{name}_{seen[key]}").casefold() in taken:
                seen[key] += 1
            taken.add(free.casefold())
        unique.append(free)
    return unique
