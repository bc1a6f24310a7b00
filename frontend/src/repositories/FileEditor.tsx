import { Button, Callout, InputGroup, SegmentedControl } from "@blueprintjs/core";
import { type EditorView, keymap } from "@codemirror/view";
import { useEffect, useMemo, useRef, useState } from "react";
import { useNavigate } from "react-router";

import { ClashDialog, type ClashStep } from "../code/ClashDialog";
import { CodeDiff } from "../code/CodeDiff";
import { CodeEditor } from "../code/CodeEditor";
import { Notice, Waiting } from "../table/Notice";
import { GuardedButton, NEEDS_EDITOR } from "../ui/GuardedButton";
import { errorMessage, showToast } from "../ui/toast";
import { type RepositoryView, useContent, usePlace, whyNotChanged } from "./api";
import { CommitDialog } from "./CommitDialog";
import { type Clash, clashIn, type Edit, useCommitting } from "./committing";
import { type Draft, useDrafts } from "./drafts";
import { languageOf } from "./languages";
import { editUrl, repositoryUrl } from "./links";

interface Props {
  opened: RepositoryView;
  /** The path is "" for a new file, which is then suggested in `folder`. */
  path: string;
  folder: string;
}

/** Opens the user's draft of a file, or else the file as it is now. Later commits don't change what is shown. */
export function FileEditor({ opened, path, folder }: Props) {
  const { id, at } = opened;
  const [base] = useState(opened.tip);
  const kept = useDrafts(id).find(at, path);
  const oldPath = kept ? kept.old_path : path || null;
  const place = usePlace(id, kept?.base ?? base, oldPath);
  // Another commit's text must never be taken for the base's.
  const entry = place.isPlaceholderData ? undefined : place.data?.entry;
  const content = useContent(id, entry && !whyNotChanged(entry) ? entry.id : null);
  const original = oldPath === null ? "" : (content.data?.text ?? undefined);
  if (kept) return <DraftEditor opened={opened} draft={kept} original={original} blob={entry?.id} />;

  const refusal = (entry && whyNotChanged(entry)) || content.data?.cannot_edit;
  if (refusal) return <Notice>{refusal}</Notice>;
  if (original === undefined) {
    return <Waiting error={place.error ?? content.error} retry={entry ? content.refetch : place.refetch} />;
  }
  const fresh = { at, opened: path, base, old_path: oldPath, path: path || (folder && `${folder}/`), text: original };
  return <DraftEditor opened={opened} draft={fresh} original={original} blob={entry?.id} />;
}

interface DraftProps {
  opened: RepositoryView;
  draft: Draft;
  /** These are the text and the id of the file that the draft started from, once they have been fetched. */
  original: string | undefined;
  blob: string | undefined;
}

function DraftEditor({ opened, draft, original, blob }: DraftProps) {
  const { id, at } = opened;
  const navigate = useNavigate();
  const drafts = useDrafts(id);
  const view = useRef<EditorView>(null);
  const [mode, setMode] = useState("Text");
  const [isAsking, setAsking] = useState(false);
  const committing = useCommitting(opened, () => drafts.forget(draft));
  const { sending } = committing;
  const latest = usePlace(id, opened.tip, draft.old_path).data?.entry.id;
  const path = draft.path.trim();
  const language = languageOf(path);
  const isUnchanged = ({ path, old_path, text }: Draft) => text === original && path === (old_path ?? "");
  const whyNot =
    (!opened.mayEdit && NEEDS_EDITOR) ||
    ((!path || path.endsWith("/")) && "Name the file first.") ||
    (isUnchanged(draft) && "Nothing has changed yet.");

  const isNew = !draft.opened;
  useEffect(() => {
    if (!isNew) view.current?.focus();
  }, [isNew]);
  const shortcuts = useMemo(() => {
    const run = () => (setAsking(true), true);
    return keymap.of(["Mod-s", "Mod-Enter"].map((key) => ({ key, run })));
  }, []);

  function change(part: Partial<Draft>) {
    // A clash's texts lack whatever is typed after it.
    if (sending.isError) sending.reset();
    drafts.keep({ ...draft, ...part });
  }

  function settle({ base, old_path }: Clash, text: string) {
    const settled = { ...draft, base, old_path, text };
    drafts.keep(settled);
    sending.mutate({ ...settled, path });
  }

  async function discard() {
    const kept = drafts.find(at, draft.opened);
    await navigate(repositoryUrl(id, at, draft.opened));
    drafts.forget(draft);
    if (!kept || isUnchanged(kept)) return;
    const undo = () => {
      drafts.keep(kept);
      void navigate(editUrl(id, at, kept.opened));
    };
    showToast({ message: "Your changes were discarded.", action: { text: "Undo", onClick: undo }, timeout: 15_000 });
  }

  const clash = clashIn(sending.error);
  return (
    <section className="repository-editor" aria-label="Editor">
      <header className="row">
        <InputGroup
          className="grow"
          inputClassName="mono"
          size="small"
          aria-label="File path"
          placeholder="Name the file, with its folders: retail/__init__.py"
          autoFocus={isNew}
          spellCheck={false}
          readOnly={sending.isPending}
          value={draft.path}
          onValueChange={(path) => change({ path })}
          onKeyDown={(event) => {
            if (event.key !== "Enter") return;
            event.preventDefault();
            view.current?.focus();
          }}
        />
        {draft.old_path !== null && (
          <SegmentedControl
            size="small"
            options={["Text", "Changes"].map((value) => ({ value, label: value }))}
            value={mode}
            onValueChange={setMode}
          />
        )}
        <Button size="small" text="Discard" onClick={discard} />
        <GuardedButton
          size="small"
          intent="primary"
          icon="git-commit"
          text="Commit…"
          whyNot={whyNot}
          loading={sending.isPending && !isAsking}
          onClick={() => setAsking(true)}
        />
      </header>
      {sending.error && !isAsking ? (
        <Callout compact intent="warning" role="alert">
          <div className="row">
            <span className="grow">
              Nothing was committed, and your text is still here. {errorMessage(sending.error)}{" "}
              {clash && `${clash.theirs === null ? "Add it again" : "Resolve that"}, or commit to a new branch.`}
            </span>
            {clash && (
              <Settling
                clash={clash}
                sent={sending.variables?.text}
                draft={draft}
                onType={drafts.keep}
                onSettle={settle}
              />
            )}
          </div>
        </Callout>
      ) : (
        blob &&
        latest &&
        latest !== blob &&
        !sending.isPending && (
          <Callout compact intent="primary" role="status">
            This file has changed on {at} since you began. Your commit will be merged with that.
          </Callout>
        )
      )}
      {mode === "Changes" && original !== undefined && draft.old_path !== null ? (
        <CodeDiff before={original} after={draft.text} language={language} />
      ) : (
        <CodeEditor
          ref={view}
          memoryKey={`${id} ${at} ${draft.base} ${draft.opened}`}
          value={draft.text}
          onChange={(text) => change({ text })}
          language={language}
          label="File text"
          readOnly={sending.isPending}
          extensions={shortcuts}
        />
      )}
      {isAsking && (
        <CommitDialog
          title="Commit"
          committing={committing}
          edit={{ ...draft, path }}
          whyNot={whyNot}
          onClose={() => setAsking(false)}
        />
      )}
    </section>
  );
}

interface SettlingProps {
  clash: Clash;
  sent: Edit["text"];
  draft: Draft;
  onType: (draft: Draft) => void;
  onSettle: (clash: Clash, text: string) => void;
}

function Settling({ clash, sent, draft, onType, onSettle }: SettlingProps) {
  const [step, setStep] = useState<ClashStep>();
  const [mine, setMine] = useState(clash.mine);
  // Another tab has typed on since the refusal, and the clash's texts lack that.
  if (draft.text !== sent && draft.text !== mine) return null;
  if (clash.theirs === null) {
    return <Button size="small" intent="warning" text="Add it again" onClick={() => onSettle(clash, mine)} />;
  }
  return (
    <ClashDialog
      step={step}
      onStep={setStep}
      theirs={clash.theirs}
      mine={mine}
      text={mine}
      onType={(text) => {
        setMine(text);
        onType({ ...draft, text });
      }}
      onResolve={(text) => onSettle(clash, text)}
      language={languageOf(draft.path)}
    >
      It is committed at once. Their side stays in Commits, but yours goes if you take theirs.
    </ClashDialog>
  );
}
