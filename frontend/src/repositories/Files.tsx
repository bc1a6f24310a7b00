import { AnchorButton, Icon, type IconName, NonIdealState, SegmentedControl } from "@blueprintjs/core";
import { Fragment, useState } from "react";
import { Link, useNavigate, useParams, useSearchParams } from "react-router";

import { Failed } from "../api/Failed";
import { CodeEditor } from "../code/CodeEditor";
import { Notice, Waiting } from "../table/Notice";
import { openDialog } from "../ui/dialogs";
import { GuardedButton, NEEDS_EDITOR } from "../ui/GuardedButton";
import { Markdown } from "../ui/Markdown";
import { Pager } from "../ui/Pager";
import { formatSize } from "../ui/time";
import { type Entry, type RepositoryView, useContent, usePlace, whyNotChanged } from "./api";
import { DeleteDialog, RenameDialog } from "./CommitDialog";
import { useDrafts } from "./drafts";
import { FileEditor } from "./FileEditor";
import { languageOf } from "./languages";
import { baseName, downloadUrl, editUrl, folderOf, linkedPath, repositoryUrl } from "./links";

const PAGE = 200;
const ICONS: Record<Entry["kind"], IconName> = {
  folder: "folder-close",
  file: "document",
  executable: "console",
  link: "link",
  submodule: "git-repo",
};

/** Shows the tree beside the open file. A folder shows its README. */
export function Files({ opened }: { opened: RepositoryView }) {
  const { id, at } = opened;
  const navigate = useNavigate();
  const [search] = useSearchParams();
  const path = search.get("path") ?? "";
  const isEditing = useParams().view === "edit";
  const { data: place, error, refetch } = usePlace(id, opened.tip, path);
  const folder = search.get("folder") ?? (place?.entry.kind === "folder" ? path : folderOf(path));
  const isReadme = (entry: Entry) => entry.kind === "file" && /^readme(\.md|\.txt)?$/i.test(baseName(entry.path));
  const file = place?.entry.kind === "folder" ? place.children.find(isReadme) : place?.entry;
  return (
    <div className="repository-files">
      <aside>
        <GuardedButton
          size="small"
          icon="plus"
          text="New file"
          whyNot={!opened.mayEdit && NEEDS_EDITOR}
          onClick={() => navigate(editUrl(id, at, "", folder))}
        />
        <Uncommitted opened={opened} />
        <nav aria-label="File tree">
          <Folder opened={opened} path="" current={path} />
        </nav>
      </aside>
      {isEditing ? (
        <FileEditor key={path} opened={opened} path={path} folder={folder} />
      ) : error ? (
        <Failed error={error} retry={refetch} />
      ) : !place ? (
        <Waiting retry={refetch} />
      ) : !file ? (
        <Notice>{place.children.length ? "Choose a file." : "There are no files here."}</Notice>
      ) : file.kind === "submodule" ? (
        <NonIdealState icon="git-repo" title="Submodule" description={`Commit ${file.id} of another repository.`} />
      ) : (
        <File key={file.path} opened={opened} file={file} base={place.tip} />
      )}
    </div>
  );
}

/** Lists the drafts of every branch, since a draft's file or branch may be gone. */
function Uncommitted({ opened: { id, at } }: { opened: RepositoryView }) {
  const { list } = useDrafts(id);
  if (list.length === 0) return null;
  return (
    <nav aria-label="Not committed" className="repository-drafts">
      <div className="muted">Not committed, kept in this browser</div>
      {list.map((draft) => (
        <Link key={`${draft.at} ${draft.opened}`} className="row" to={editUrl(id, draft.at, draft.opened)}>
          <Icon icon="edit" size={14} intent="warning" />
          <span className="ellipsis" title={draft.path}>
            {draft.path || "New file"}
            {draft.at !== at && <span className="muted"> on {draft.at}</span>}
          </span>
        </Link>
      ))}
    </nav>
  );
}

function Folder({ opened, path, current }: { opened: RepositoryView; path: string; current: string }) {
  const children = usePlace(opened.id, opened.tip, path).data?.children ?? [];
  const [turnedTo, setOffset] = useState<number>();
  const [toggled, setToggled] = useState(new Map<string, boolean>());
  const holdsCurrent = (entry: Entry) => `${current}/`.startsWith(`${entry.path}/`);
  const offset = turnedTo ?? Math.floor(Math.max(children.findIndex(holdsCurrent), 0) / PAGE) * PAGE;
  return (
    <>
      {children.slice(offset, offset + PAGE).map((entry) => {
        const isFolder = entry.kind === "folder";
        const isOpen = isFolder && (toggled.get(entry.path) ?? (holdsCurrent(entry) || children.length === 1));
        return (
          <Fragment key={entry.path}>
            <Link
              className="row"
              to={repositoryUrl(opened.id, opened.at, entry.path)}
              title={entry.path}
              aria-current={entry.path === current}
              aria-expanded={isFolder ? isOpen : undefined}
              onClick={() => isFolder && setToggled(new Map(toggled).set(entry.path, !isOpen))}
            >
              <Icon icon={isOpen ? "folder-open" : ICONS[entry.kind]} size={14} className="muted" />
              <span className="ellipsis">{baseName(entry.path)}</span>
            </Link>
            {isOpen && (
              <div className="repository-subtree">
                <Folder opened={opened} path={entry.path} current={current} />
              </div>
            )}
          </Fragment>
        );
      })}
      <Pager offset={offset} size={PAGE} total={children.length} onChange={setOffset} />
    </>
  );
}

/** Long or deeply nested Markdown would hold up the page, so it shows as source. */
const isRenderable = (text: string) => text.length <= 50_000 && !/(?:[>*_[] ?|[+-] |\d[.)] ){200}/.test(text);

function File({ opened, file, base }: { opened: RepositoryView; file: Entry; base: string }) {
  const { id, at } = opened;
  const navigate = useNavigate();
  const { data: content, error, refetch } = useContent(id, file.id);
  const hasDraft = !!useDrafts(id).find(at, file.path);
  const [mode, setMode] = useState("Preview");
  if (!content) return <Waiting error={error} retry={refetch} />;
  const { text } = content;
  const language = file.kind === "link" ? "text" : languageOf(file.path);
  const hasPreview = language === "markdown" && text !== null && isRenderable(text);
  const whyNot = (!opened.mayEdit && NEEDS_EDITOR) || whyNotChanged(file);
  const resolve = (link: string) => {
    const path = linkedPath(file.path, link);
    return path === null ? link : repositoryUrl(id, at, path);
  };
  return (
    <section aria-label={file.path}>
      <header className="row">
        <span className="grow ellipsis" title={file.path}>
          {folderOf(file.path) && <span className="muted">{folderOf(file.path)}/</span>}
          <strong>{baseName(file.path)}</strong>
        </span>
        <span className="muted">{file.kind === "link" ? "Symbolic link" : formatSize(content.size)}</span>
        {hasPreview && (
          <SegmentedControl
            size="small"
            options={["Preview", "Source"].map((value) => ({ value, label: value }))}
            value={mode}
            onValueChange={setMode}
          />
        )}
        <GuardedButton
          variant="minimal"
          icon="edit"
          text={hasDraft ? "Continue editing" : "Edit"}
          whyNot={!hasDraft && (whyNot || content.cannot_edit)}
          onClick={() => navigate(editUrl(id, at, file.path))}
        />
        <GuardedButton
          variant="minimal"
          icon="text-highlight"
          text="Rename…"
          whyNot={whyNot || (hasDraft && "Your edit of this file is not committed. Change the path in its editor.")}
          onClick={() => openDialog(<RenameDialog opened={opened} base={base} path={file.path} />)}
        />
        <GuardedButton
          variant="minimal"
          icon="trash"
          text="Delete…"
          whyNot={whyNot}
          onClick={() => openDialog(<DeleteDialog opened={opened} base={base} path={file.path} />)}
        />
        <AnchorButton variant="minimal" icon="download" text="Download" href={downloadUrl(id, file)} />
      </header>
      {text === null ? (
        <Notice>{content.is_binary ? "This is a binary file." : "This file is too large to show."}</Notice>
      ) : hasPreview && mode === "Preview" ? (
        <article>
          <Markdown resolve={resolve}>{text}</Markdown>
        </article>
      ) : (
        <CodeEditor key={file.id} readOnly value={text} language={language} label="File contents" />
      )}
    </section>
  );
}
