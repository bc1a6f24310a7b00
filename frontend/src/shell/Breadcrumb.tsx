import { EditableText, Tag } from "@blueprintjs/core";
import { useMutation } from "@tanstack/react-query";
import { Fragment } from "react";
import { Link } from "react-router";

import { rename } from "../resources/changes/changes";
import { dropTarget } from "../resources/changes/dragging";
import { KindIcon } from "../resources/KindIcon";
import { urlOf } from "../resources/kinds";
import { canEdit, canRename, type Resource } from "../resources/useResource";

export function Breadcrumb({ resource }: { resource: Resource }) {
  const renaming = useMutation({ mutationFn: (name: string) => rename(resource, name) });
  const isShared = !resource.path.startsWith("/");
  return (
    <nav className="breadcrumb row" aria-label="Breadcrumb">
      {isShared && (
        <>
          <Link to="/shared" className="ellipsis">
            Shared with me
          </Link>
          /
        </>
      )}
      {resource.ancestors.map((folder) => (
        <Fragment key={folder.id}>
          <Link to={urlOf(folder)} className="ellipsis" title={folder.name} {...dropTarget(folder)}>
            {folder.name}
          </Link>
          /
        </Fragment>
      ))}
      <KindIcon of={resource} />
      <h1 title={canRename(resource) ? "Click to rename" : undefined}>
        <EditableText
          // The field starts afresh from the stored name after a refusal too.
          key={`${resource.id} ${resource.name} ${renaming.isError && renaming.submittedAt}`}
          defaultValue={resource.name}
          disabled={!canRename(resource)}
          selectAllOnFocus
          minWidth={20}
          onConfirm={(name) => name.trim() !== resource.name && renaming.mutate(name.trim())}
        />
      </h1>
      {!canEdit(resource) && <Tag minimal>View only</Tag>}
    </nav>
  );
}
