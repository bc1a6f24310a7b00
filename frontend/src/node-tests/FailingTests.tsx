import { Icon } from "@blueprintjs/core";

import { isFailing } from "../jobs/TestOutcome";
import { countOf } from "../ui/time";
import { useUi } from "../workbook-state/ui";
import { choose, useVerdicts } from "./state";
import "./tests.css";

/** A node's card has this button while one of its tests fails. */
export function FailingTests({ id }: { id: string }) {
  const failing = useVerdicts(id).filter(isFailing);
  if (!failing.length) return null;
  const label = `${countOf(failing.length, "test")} failing`;
  return (
    <button
      className="tests-failing row nodrag"
      tabIndex={-1}
      aria-label={label}
      title={`${label}: ${failing.map(({ name }) => name).join(", ")}`}
      onClick={() => {
        choose(id, failing[0].id);
        useUi.setState({ logicTab: "tests" });
      }}
    >
      <Icon icon="lab-test" size={11} />
      {failing.length} failing
    </button>
  );
}
