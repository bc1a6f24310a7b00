import { Alert, Checkbox, type IconName } from "@blueprintjs/core";
import { type ReactNode, useState } from "react";

import { api, data, type Schemas } from "../../api/client";
import { closeDialog, openDialog } from "../../ui/dialogs";
import { countDependents, DependentList, type Dependents } from "./Dependents";

export const fetchDependents = (body: Schemas["DependentsQuery"]) =>
  data(api.POST("/api/resources/dependents", { body }));

interface Question {
  text: ReactNode;
  confirmText: string;
  icon: IconName;
  isHarmless?: boolean;
  dependents: Dependents;
  /** This says what becomes of the dependents. */
  consequence: string;
  /** This choice goes with the answer, and starts ticked. */
  option?: string;
}

/** Shows what depends on something before it goes. The answer is null if the user backs out. */
export const ask = (question: Question) =>
  new Promise<{ isTicked: boolean } | null>((answer) => openDialog(<QuestionAlert {...question} onAnswer={answer} />));

function QuestionAlert(props: Question & { onAnswer: (answer: { isTicked: boolean } | null) => void }) {
  const { text, confirmText, icon, isHarmless, dependents, consequence, option, onAnswer } = props;
  const [isTicked, setTicked] = useState(Boolean(option));
  return (
    <Alert
      isOpen
      className="dependents-question"
      intent={isHarmless ? "primary" : "danger"}
      icon={icon}
      confirmButtonText={confirmText}
      cancelButtonText="Cancel"
      canEscapeKeyCancel
      onClose={(isConfirmed) => {
        closeDialog();
        onAnswer(isConfirmed ? { isTicked } : null);
      }}
    >
      <p>{text}</p>
      {countDependents(dependents) > 0 && <p>{consequence}</p>}
      <DependentList dependents={dependents} />
      {option && <Checkbox label={option} checked={isTicked} onChange={() => setTicked(!isTicked)} />}
    </Alert>
  );
}
