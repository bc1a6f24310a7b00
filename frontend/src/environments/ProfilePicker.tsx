import { Button, HTMLSelect } from "@blueprintjs/core";

import { errorMessage } from "../ui/toast";
import { type Choice, computeOf, spell } from "./packages";
import { useProfiles } from "./queries";

type Chosen = Choice["profile"];

const DEFAULT = "pandas, NumPy, matplotlib, seaborn, Plotly and scikit-learn, which every profile has too.";

export function ProfilePicker({ chosen, onChoose }: { chosen: Chosen; onChoose: (profile: Chosen) => void }) {
  const { data: profiles, error } = useProfiles();
  const named = (name?: string) => profiles?.find((profile) => profile.name === name);
  const choose = (name: string) => onChoose(name ? { name, version: named(name)!.version } : null);
  const latest = named(chosen?.name);
  const names = new Set([...(profiles ?? []), ...(chosen ? [chosen] : [])].map((profile) => profile.name));
  const contents = latest && [
    ...spell(latest.definition.python_packages),
    ...spell(latest.definition.r_packages).map((each) => `${each} (R)`),
    ...Object.entries(computeOf(latest.definition)).map(([name, value]) => `${name}: ${value}`),
  ];
  return (
    <section className="environment-profile">
      <h4>Profile</h4>
      <HTMLSelect
        fill
        aria-label="Profile"
        value={chosen?.name ?? ""}
        options={[{ value: "", label: "Default" }, ...names]}
        onChange={(event) => choose(event.target.value)}
      />
      {error && <p role="alert">{errorMessage(error)}</p>}
      {!chosen && <p className="muted">{DEFAULT}</p>}
      {latest?.description && <p className="muted">{latest.description}</p>}
      {contents && contents.length > 0 && <p className="muted">{contents.join(" · ")}</p>}
      {chosen && profiles && !latest && <p>This profile is no longer offered. The branch keeps it as it was.</p>}
      {latest && latest.version !== chosen?.version && (
        <p className="row">
          <span className="grow">An admin has changed this profile. The branch keeps it as it was.</span>
          <Button size="small" text="Use the latest" onClick={() => choose(latest.name)} />
        </p>
      )}
    </section>
  );
}
