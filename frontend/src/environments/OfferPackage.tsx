import { Button } from "@blueprintjs/core";
import { useState } from "react";

import { useWorkbook } from "../workbook-state/context";
import { type Job, mayTryEdit } from "../workbook-state/types";
import { ConfigureEnvironment } from "./ConfigureEnvironment";

/** The offer appears under an error that another environment could cure. */
export function OfferPackage({ job }: { job: Job }) {
  const mayEdit = useWorkbook(mayTryEdit);
  const [isOpen, setIsOpen] = useState(false);
  const missing = job.missing_package ?? undefined;
  if (!mayEdit || !(missing || job.failure?.message.startsWith("Failed to create environment"))) return null;
  return (
    <div className="environment-offer">
      <Button
        size="small"
        icon={missing ? "plus" : "cog"}
        text={missing ? `Add ${missing.name} to the environment` : "Configure environment"}
        onClick={() => setIsOpen(true)}
      />
      {isOpen && <ConfigureEnvironment adding={missing} onClose={() => setIsOpen(false)} />}
    </div>
  );
}
