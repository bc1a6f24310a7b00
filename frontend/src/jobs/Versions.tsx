import { useQuery } from "@tanstack/react-query";

import { api, data, type Schemas } from "../api/client";
import { LANGUAGE_NAMES } from "../code/languageNames";
import { errorMessage } from "../ui/toast";
import "./jobs.css";

/** Shows what made a result: the versions that matter most, and all the others on request. */
export function Versions({ versions }: { versions: Schemas["Versions"] | null }) {
  if (!versions) return <span className="muted">Not recorded</span>;
  const { python, spark, r, packages } = versions;
  const { pandas, numpy, pyarrow } = packages.python ?? {};
  const main = { Python: python, Spark: spark, pandas, NumPy: numpy, PyArrow: pyarrow, R: r };
  const known = Object.entries(main).filter(([, version]) => version);
  return (
    <details className="job-versions">
      <summary>{known.map((pair) => pair.join("\u00a0")).join(", ")}</summary>
      {(["python", "r"] as const).map((language) => (
        <PackageList key={language} title={`${LANGUAGE_NAMES[language]} packages`} packages={packages[language]} />
      ))}
    </details>
  );
}

function PackageList({ title, packages = {} }: { title: string; packages?: Record<string, string> }) {
  if (!Object.keys(packages).length) return null;
  return (
    <>
      <b>{title}</b>
      <ul aria-label={title}>
        {Object.entries(packages).map(([name, version]) => (
          <li key={name}>
            {name} <span className="muted">{version}</span>
          </li>
        ))}
      </ul>
    </>
  );
}

export function TransactionVersions({ id }: { id: string }) {
  const { data: found, error } = useQuery({
    queryKey: ["transaction", id, "versions"],
    queryFn: () => data(api.GET("/api/transactions/{id}/versions", { params: { path: { id } } })),
  });
  if (error) return <span role="alert">{errorMessage(error)}</span>;
  return found && <Versions versions={found.versions} />;
}
