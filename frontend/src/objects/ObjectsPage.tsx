import { Button, Icon, NonIdealState, Tag } from "@blueprintjs/core";
import { Link } from "react-router";

import { KINDS, urlOf } from "../resources/kinds";
import { Page } from "../shell/Page";
import { Waiting } from "../table/Notice";
import { openDialog } from "../ui/dialogs";
import { useTypes } from "./api";
import { LinkDialog } from "./LinkDialog";
import "./objects.css";
import { NewTypeDialog } from "./TypeDialog";

export function ObjectsPage() {
  const { data: types, error, refetch } = useTypes();
  const define = <Button icon="box" text="Define an object type" onClick={() => openDialog(<NewTypeDialog />)} />;
  return (
    <Page title="Objects">
      {!types ? (
        <Waiting error={error} retry={refetch} />
      ) : !types.length ? (
        <NonIdealState
          icon="box"
          title="No object types yet"
          description="An object type lets people find and edit a dataset's rows, and their edits flow back into the pipeline."
          action={define}
        />
      ) : (
        <div className="objects-sheet">
          <div className="row">
            <h2 className="grow">Objects</h2>
            {define}
            <Button icon="link" text="Define a link type" onClick={() => openDialog(<LinkDialog />)} />
          </div>
          {["object_type", "link_type"].map((kind) => (
            <section key={kind} aria-label={`${KINDS[kind].label}s`} hidden={!types.some((type) => type.kind === kind)}>
              <h4>{KINDS[kind].label}s</h4>
              {types
                .filter((type) => type.kind === kind)
                .map((type) => (
                  <Link key={type.id} to={urlOf(type)} className="objects-line row">
                    <Icon icon={KINDS[kind].icon} color={KINDS[kind].color} size={14} />
                    <b className="ellipsis">{type.name}</b>
                    {(type.lacks_dataset || type.has_problem) && (
                      <Tag
                        minimal
                        intent="danger"
                        children={type.lacks_dataset ? "Lacks a dataset" : "Shows older data"}
                      />
                    )}
                    <span className="grow" />
                    <span className="muted ellipsis">{type.path}</span>
                  </Link>
                ))}
            </section>
          ))}
        </div>
      )}
    </Page>
  );
}
