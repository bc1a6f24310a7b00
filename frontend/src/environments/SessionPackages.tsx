import { HTMLSelect } from "@blueprintjs/core";
import { useState } from "react";

import { fullTime } from "../ui/time";
import { errorMessage } from "../ui/toast";
import type { Module } from "../workbook-state/queue";
import "./environments.css";
import { Comparison, PackageTable } from "./PackageTable";
import { useSessionContents } from "./queries";

const short = (id: string) => id.slice(0, 8);

export function SessionPackages({ id, sessions }: { id: string; sessions: Module[] }) {
  const [chosen, setChosen] = useState("");
  const others = sessions.filter((module) => module.id !== id);
  const otherId = others.find((module) => module.id === chosen)?.id;
  const [own, other] = [useSessionContents(id), useSessionContents(otherId)];
  const error = own.error ?? other.error;
  const options = others.map((module) => ({
    value: module.id,
    label: `${short(module.id)}, ${fullTime(module.claimed_at ?? module.created_at)}`,
  }));
  return (
    <>
      <h4 className="row">
        <span className="grow">{otherId ? "Differences" : "Packages"}</span>
        {others.length > 0 && (
          <HTMLSelect
            minimal
            aria-label="Compare sessions"
            value={otherId ?? ""}
            options={[{ value: "", label: otherId ? "Stop comparing" : "Compare sessions" }, ...options]}
            onChange={(event) => setChosen(event.target.value)}
          />
        )}
      </h4>
      {error && <p role="alert">{errorMessage(error)}</p>}
      {own.data && !otherId && <PackageTable contents={own.data} />}
      {own.data && otherId && other.data && (
        <Comparison sides={[own.data, other.data]} titles={[`This session (${short(id)})`, short(otherId)]} />
      )}
    </>
  );
}
