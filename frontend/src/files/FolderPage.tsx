import { NonIdealState } from "@blueprintjs/core";
import { useParams } from "react-router";

import { Page } from "../shell/Page";
import { Failed } from "../ui/Failed";
import { Browser } from "./Browser";
import { NewMenu } from "./creating";
import { dropTarget } from "./dragging";
import { urlOf } from "./kinds";
import { canEdit, type Resource, useResource } from "./useResource";

export function FolderPage() {
  const { id } = useParams();
  const { data: folder, error, refetch } = useResource(id);
  return (
    <Page resourceId={id}>
      {error ? <Failed error={error} retry={refetch} /> : folder && <Contents key={folder.id} folder={folder} />}
    </Page>
  );
}

function Contents({ folder }: { folder: Resource }) {
  const parent = folder.ancestors.at(-1);
  const editable = canEdit(folder);
  return (
    <div className="folder-contents" {...(editable && dropTarget(folder, { filesOnly: true }))}>
      <Browser
        heading={folder.name}
        query={{ place: folder.id }}
        up={parent && urlOf(parent)}
        empty={
          <NonIdealState
            icon="folder-open"
            title="This folder is empty"
            description={editable ? "Drop files here to upload them, or choose New." : undefined}
          />
        }
      >
        {editable && <NewMenu folderId={folder.id} />}
      </Browser>
    </div>
  );
}
