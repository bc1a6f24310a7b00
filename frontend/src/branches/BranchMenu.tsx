import { Button, Icon, InputGroup, Menu, MenuDivider, MenuItem, PopoverNext, Tag } from "@blueprintjs/core";
import { useMutation } from "@tanstack/react-query";
import { type ReactNode, useEffect, useState } from "react";
import { type NavigateFunction, useNavigate } from "react-router";

import { api } from "../api/client";
import { matching } from "../commands/matching";
import { ask, fetchDependents } from "../resources/changes/confirming";
import { openDialog } from "../ui/dialogs";
import { GuardedItem, NEEDS_EDITOR } from "../ui/GuardedButton";
import { showError } from "../ui/toast";
import { useSession, useWorkbook } from "../workbook-state/context";
import { asTree, type Branch, branchUrl, mergeUrl, previewMerge, useBranches, useBranchMenu } from "./branches";
import "./branches.css";
import { MergeList } from "./MergeList";
import { NewBranchDialog } from "./NewBranchDialog";
import { Protection } from "./Protection";

const MAX_INDENT = 6;

const setOpen = (isOpen: boolean) => useBranchMenu.setState({ isOpen });

/** `children` are the workbook's own commands for the menu, which come first. */
export function BranchMenu({ children }: { children: ReactNode }) {
  const session = useSession();
  const isProtected = useWorkbook((state) => state.info?.protected);
  const { branches, merges } = useBranches(session.id);
  const requests = merges.filter((merge) => merge.status === "requested").length;
  const isOpen = useBranchMenu((menu) => menu.isOpen);
  useEffect(() => () => setOpen(false), []);
  useEffect(
    () =>
      session.store.subscribe(({ barred }, old) => {
        if (barred && barred !== old.barred) openDialog(<NewBranchDialog session={session} refused={barred.edits} />);
      }),
    [session],
  );
  return (
    <PopoverNext
      content={
        <Panel branches={branches} requests={requests}>
          {children}
        </Panel>
      }
      isOpen={isOpen}
      onInteraction={setOpen}
      autoFocus={false}
      placement="bottom-start"
      animation="minimal"
      arrow={false}
      shouldReturnFocusOnClose={false}
    >
      <Button variant="minimal" icon="git-branch" endIcon="caret-down" aria-label={`Branch: ${session.branch}`}>
        <span className="row">
          <span className="branch-name ellipsis">{session.branch}</span>
          {isProtected && <Icon icon="lock" size={12} title="Protected" />}
          {requests > 0 && (
            <Tag round intent="primary" className="branch-requests" htmlTitle="Open merge requests">
              {requests}
            </Tag>
          )}
        </span>
      </Button>
    </PopoverNext>
  );
}

function Panel({ branches, requests, children }: { branches: Branch[]; requests: number; children: ReactNode }) {
  const session = useSession();
  const navigate = useNavigate();
  const canEdit = useWorkbook((state) => state.info?.role !== "viewer");
  const [showsSettings, setShowsSettings] = useState(false);
  const [search, setSearch] = useState("");
  const current = branches.find(({ name }) => name === session.branch);
  const preview = useMutation({
    mutationFn: async (intoParent: boolean) => navigate(mergeUrl(await previewMerge(session, intoParent))),
  });
  const shown = matching(
    asTree(branches).map(([branch, depth]) => ({ label: branch.name, branch, depth })),
    search,
  );
  const open = (name: string) => navigate(branchUrl(session.id, name, session.state.selection[0]));

  function openOrCreate() {
    setOpen(false);
    if (shown.length) void open(shown[0].label);
    else if (canEdit) openDialog(<NewBranchDialog session={session} initial={search.trim()} />);
  }

  return (
    <div className="branch-menu">
      <header className="row">
        <strong className="grow ellipsis">{showsSettings ? `Settings of ${session.branch}` : "Branches"}</strong>
        <Button
          variant="minimal"
          size="small"
          icon="cog"
          aria-label="Branch settings"
          title="Branch settings"
          active={showsSettings}
          onClick={() => setShowsSettings(!showsSettings)}
        />
      </header>
      {showsSettings && current ? (
        <Protection branch={current} />
      ) : (
        <>
          <InputGroup
            autoFocus
            size="small"
            leftIcon="search"
            placeholder={canEdit ? "Find or create a branch" : "Find a branch"}
            value={search}
            onValueChange={setSearch}
            onKeyDown={(event) => {
              if (event.key !== "Enter" || !search.trim()) return;
              // The dialog that this key may open must not take the same key.
              event.preventDefault();
              openOrCreate();
            }}
          />
          <Menu size="small" className="branch-list" aria-label="Branches">
            {shown.map(({ branch, depth }) => (
              <MenuItem
                key={branch.name}
                icon={branch === current ? "tick" : "blank"}
                text={<span style={{ paddingLeft: 12 * Math.min(depth, MAX_INDENT) }}>{branch.name}</span>}
                htmlTitle={branch.name}
                labelElement={branch.protected ? <Icon icon="lock" size={12} title="Protected" /> : branch.created_by}
                onClick={() => open(branch.name)}
              />
            ))}
            {!shown.length && search.trim() && (
              <GuardedItem
                icon="plus"
                text={`Create ${search.trim()}…`}
                whyNot={!canEdit && NEEDS_EDITOR}
                onClick={openOrCreate}
              />
            )}
          </Menu>
          <Menu size="small" className="branch-actions">
            {children}
            {current?.parent && (
              <>
                <GuardedItem
                  icon="git-merge"
                  text="Preview merge"
                  label={`into ${current.parent}`}
                  whyNot={!canEdit && NEEDS_EDITOR}
                  onClick={() => preview.mutate(true)}
                />
                <GuardedItem
                  icon="git-pull"
                  text={`Update from ${current.parent}`}
                  whyNot={!canEdit && NEEDS_EDITOR}
                  onClick={() => preview.mutate(false)}
                />
              </>
            )}
            <MenuItem
              icon="chat"
              text="Merge requests…"
              label={requests ? `${requests} open` : undefined}
              onClick={() => openDialog(<MergeList workbook={session.id} />)}
            />
            {current?.parent && (
              <>
                <MenuDivider />
                <GuardedItem
                  icon="trash"
                  intent="danger"
                  text="Delete this branch…"
                  whyNot={canEdit ? current.protected && "It is protected." : NEEDS_EDITOR}
                  onClick={() => deleteBranch(session.id, current, navigate).catch(showError)}
                />
              </>
            )}
          </Menu>
        </>
      )}
    </div>
  );
}

async function deleteBranch(id: string, { name, parent }: Branch, navigate: NavigateFunction) {
  const isAgreed = await ask({
    text: (
      <>
        Delete <strong>{name}</strong> for everyone? Its unmerged changes, its data and the datasets that are saved only
        on it go with it, and its runs stop. Branches made from it move to {parent}.
      </>
    ),
    confirmText: "Delete branch",
    icon: "trash",
    dependents: await fetchDependents({ ids: [id], branch: name }),
    consequence: "Its merge requests are closed, its checks are deleted, and its readers lose its data:",
  });
  if (!isAgreed) return;
  await api.DELETE("/api/workbooks/{id}/branches", { params: { path: { id }, query: { branch: name } } });
  await navigate(branchUrl(id, parent!));
}
