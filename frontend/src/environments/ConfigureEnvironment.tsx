import { Button, Callout, Dialog, DialogFooter, NonIdealState, Spinner } from "@blueprintjs/core";
import { useMutation } from "@tanstack/react-query";
import { useState } from "react";

import { api, ApiError, type Schemas } from "../api/client";
import { Failed } from "../api/Failed";
import { Discards } from "../jobs/discarding";
import { GuardedButton } from "../ui/GuardedButton";
import { useSession, useWorkbook } from "../workbook-state/context";
import { mayTryEdit } from "../workbook-state/types";
import "./environments.css";
import { InstallStatus } from "./InstallStatus";
import { PackageRows } from "./PackageRows";
import { choiceOf, type Draft, draftOf, EACH_LANGUAGE, LANGUAGES, lists, type Package, withPackages } from "./packages";
import { ProfilePicker } from "./ProfilePicker";
import {
  type BranchEnvironment,
  discardsWith,
  refetchEnvironment,
  requestChange,
  useEnvironment,
  useSuggestions,
} from "./queries";
import { SharedCodeRows } from "./SharedCodeRows";

interface Props {
  adding?: Package;
  onClose: () => void;
}

/** The form starts with `adding` filled in. Nothing changes until the user confirms. */
export function ConfigureEnvironment(props: Props) {
  const { onClose } = props;
  const { data, error, refetch, isFetchedAfterMount } = useEnvironment();
  const [opened, setOpened] = useState(false);
  if (isFetchedAfterMount && !opened) setOpened(true);
  return (
    <Dialog isOpen title="Configure environment" onClose={onClose} canOutsideClickClose={false} className="environment">
      {data && opened ? (
        <Form {...data} {...props} />
      ) : (
        <div className="environment-body">
          {error ? <Failed error={error} retry={refetch} /> : <NonIdealState description={<Spinner />} />}
        </div>
      )}
    </Dialog>
  );
}

function Form({ choice, environment, change: asked, adding, onClose }: Props & BranchEnvironment) {
  const session = useSession();
  const mayEdit = useWorkbook(mayTryEdit);
  const latest = draftOf(asked?.choice ?? choice);
  const [edited, setEdited] = useState(() => adding && { base: choice, draft: withPackages(latest, [adding]) });
  const draft = edited?.draft ?? latest;
  const change = (next: Draft) => setEdited({ base: edited?.base ?? choice, draft: next });
  // A warning holds for the draft that it was given for, and the next press goes on.
  const [warning, setWarning] = useState<{ draft: Draft; discards: Schemas["Discard"][] }>();
  const discards = warning?.draft === draft ? warning.discards : [];
  const suggested = useSuggestions(environment, choice).data?.filter((each) => !lists(draft, each)) ?? [];
  const { params } = session;
  const update = useMutation({
    mutationFn: async () => {
      const wanted = { choice: choiceOf(draft), base: edited?.base ?? choice };
      try {
        const found = edited && !discards.length ? await discardsWith(params, wanted.choice) : [];
        if (found.length) return setWarning({ draft, discards: found });
        if (edited || asked) await requestChange(params, wanted);
        else await api.POST("/api/workbooks/{id}/environment/install", { params });
      } catch (error) {
        if (!(error instanceof ApiError && error.body.protected)) throw error;
        session.offerBranch([{ op: "set_environment", ...wanted }]);
        return onClose();
      } finally {
        await refetchEnvironment();
      }
      setEdited(undefined);
    },
  });
  const discard = useMutation({
    mutationFn: () => api.DELETE("/api/workbooks/{id}/environment/change", { params }),
    onSuccess: refetchEnvironment,
  });
  const isInstallable = asked ? Boolean(asked.error) : environment.state === "new" || environment.state === "failed";

  return (
    <form
      tabIndex={-1}
      style={{ outline: "none" }}
      onSubmit={(event) => {
        event.preventDefault();
        // The form's controls are about to be disabled, and Esc would no longer reach the dialog.
        event.currentTarget.focus();
        update.mutate();
      }}
    >
      <div className="environment-body">
        <fieldset disabled={!mayEdit || update.isPending}>
          <ProfilePicker chosen={draft.profile} onChoose={(profile) => change({ ...draft, profile })} />
          {suggested.length > 0 && (
            <Callout compact intent="primary" icon={null} role="group" aria-label="Suggested packages">
              The code imports packages that this environment lacks.
              <div className="environment-suggestions">
                {suggested.map((each) => (
                  <Button
                    key={`${each.language} ${each.name}`}
                    size="small"
                    icon="plus"
                    text={`${each.name} (${LANGUAGES[each.language]})`}
                    onClick={() => change(withPackages(draft, [each]))}
                  />
                ))}
                {suggested.length > 1 && (
                  <Button
                    size="small"
                    variant="minimal"
                    text="Add all"
                    onClick={() => change(withPackages(draft, suggested))}
                  />
                )}
              </div>
            </Callout>
          )}
          {EACH_LANGUAGE.map((language) => (
            <PackageRows
              key={language}
              language={language}
              rows={draft[language]}
              onChange={(rows) => change({ ...draft, [language]: rows })}
            />
          ))}
          <SharedCodeRows pins={draft.pins} onChange={(pins) => change({ ...draft, pins })} />
          {discards.length > 0 && (
            <div role="alert" ref={(shown) => shown?.scrollIntoView({ block: "nearest" })}>
              <Callout intent="warning">
                After this change, the next run or build rebuilds these from all rows. Update again to go on.
                <Discards discards={discards} />
              </Callout>
            </div>
          )}
        </fieldset>
        <InstallStatus environment={environment} change={asked} />
      </div>
      <DialogFooter
        actions={
          <>
            {asked && !edited && mayEdit && (
              <Button
                text="Keep the current environment"
                loading={discard.isPending}
                onClick={() => discard.mutate()}
              />
            )}
            {edited ? (
              <Button text="Discard changes" onClick={() => setEdited(undefined)} />
            ) : (
              <Button text="Close" onClick={onClose} />
            )}
            <GuardedButton
              type="submit"
              intent="primary"
              text="Update Spark environment"
              loading={update.isPending}
              whyNot={
                (!mayEdit && "You can't edit this workbook.") || (!(edited || isInstallable) && "Nothing has changed.")
              }
            />
          </>
        }
      >
        <span className="muted">
          {mayEdit
            ? `Once installed, a change applies to ${session.branch} and makes its results out of date.`
            : session.state.info?.cannot_edit}
        </span>
      </DialogFooter>
    </form>
  );
}
