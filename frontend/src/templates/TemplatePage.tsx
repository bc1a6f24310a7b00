import { Button, Callout, HTMLSelect } from "@blueprintjs/core";
import { useMutation } from "@tanstack/react-query";
import { useState } from "react";
import { useParams } from "react-router";

import { api, ApiError } from "../api/client";
import { Failed } from "../api/Failed";
import { canEdit, useResource } from "../resources/useResource";
import { TopBar } from "../shell/TopBar";
import { Waiting } from "../table/Notice";
import { GuardedButton } from "../ui/GuardedButton";
import { LeavingGuard } from "../ui/LeavingGuard";
import { relativeTime } from "../ui/time";
import { errorMessage } from "../ui/toast";
import { type Content, refreshTemplates, type Template, useTemplate, useVersions } from "./api";
import { TemplateEditor } from "./TemplateEditor";

export function TemplatePage() {
  const id = useParams().id!;
  const resource = useResource(id);
  const latest = useTemplate(id);
  const error = resource.error ?? latest.error;
  if (resource.data && latest.data && !(error instanceof ApiError))
    return <Editing key={id} latest={latest.data} readOnly={!canEdit(resource.data)} />;
  return (
    <div className="template-page">
      <TopBar title="Template" />
      {error ? <Failed error={error} retry={resource.refetch} /> : <Waiting retry={latest.refetch} />}
    </div>
  );
}

function Editing({ latest, readOnly }: { latest: Template; readOnly: boolean }) {
  const { id } = latest;
  const [draft, setDraft] = useState<{ content: Content; based_on: number }>();
  const [picked, setPicked] = useState<number>();
  const shown = useTemplate(id, picked).data;
  const versions = useVersions(id).data ?? [];
  const save = useMutation({
    async mutationFn(body: NonNullable<typeof draft>) {
      await api.POST("/api/templates/{id}/versions", { params: { path: { id } }, body });
      await refreshTemplates();
      // What was typed meanwhile stays.
      setDraft((last) => (last && last !== body ? { ...last, based_on: body.based_on + 1 } : undefined));
      setPicked(undefined);
    },
    meta: { showsItsOwnError: true },
  });
  const content = draft?.content ?? shown?.content;
  const isBehind = draft && draft.based_on < latest.version && !save.isPending;

  function discard() {
    setDraft(undefined);
    save.reset();
  }

  return (
    <div className="template-page">
      <TopBar resourceId={id}>
        <HTMLSelect
          minimal
          aria-label="Version"
          disabled={Boolean(draft)}
          value={picked ?? latest.version}
          options={versions.map(({ version, author, created_at }) => ({
            value: version,
            label: [`v${version}`, author, relativeTime(created_at)].filter(Boolean).join(" · "),
          }))}
          onChange={({ target }) =>
            setPicked(Number(target.value) === latest.version ? undefined : Number(target.value))
          }
        />
        {draft && <Button variant="minimal" text="Discard" onClick={discard} />}
        {!readOnly && (
          <GuardedButton
            intent="primary"
            text={`Save as v${latest.version + 1}`}
            whyNot={(!content || !(draft || picked)) && "Nothing has changed."}
            loading={save.isPending}
            onClick={() => save.mutate(draft ?? { content: content!, based_on: latest.version })}
          />
        )}
      </TopBar>
      {isBehind ? (
        <Callout compact intent="warning">
          {latest.author} saved v{latest.version} while you were editing.{" "}
          <Button
            size="small"
            text="Save mine after it"
            onClick={() => save.mutate({ ...draft, based_on: latest.version }, { onSuccess: discard })}
          />
        </Callout>
      ) : null}
      {save.error && (
        <Callout compact intent="danger" role="alert">
          {errorMessage(save.error)}
        </Callout>
      )}
      {content && (
        <TemplateEditor
          content={content}
          readOnly={readOnly}
          onChange={(content) => setDraft({ content, based_on: draft?.based_on ?? latest.version })}
        />
      )}
      <LeavingGuard isChanged={Boolean(draft)}>Your changes to this template are not saved.</LeavingGuard>
    </div>
  );
}
