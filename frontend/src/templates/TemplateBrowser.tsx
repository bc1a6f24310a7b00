import { Button, DialogFooter, InputGroup, NonIdealState, Tag } from "@blueprintjs/core";
import { Fragment, type KeyboardEvent, useState } from "react";
import { Link } from "react-router";

import { Failed } from "../api/Failed";
import { useMe } from "../api/me";
import { CodeEditor } from "../code/CodeEditor";
import { LANGUAGE_NAMES } from "../code/languageNames";
import { leaveDialog } from "../commands/Choices";
import { urlOf } from "../resources/kinds";
import { GuardedButton } from "../ui/GuardedButton";
import { InstantDialog } from "../ui/InstantDialog";
import { useRemembered } from "../ui/remembered";
import { PARAMETER_TYPES, type Template, titleOf, useTemplateSearch, wholeCode } from "./api";
import "./templates.css";

const MAX_RECENT = 5;
const SECTIONS = ["Favourites", "Recent", "In your files", "Built in"];

const keepInView = (row: HTMLElement | null) => row?.scrollIntoView({ block: "nearest" });
const without = (ids: string[], id: string) => ids.filter((other) => other !== id);

export function TemplateBrowser({ onPick }: { onPick: (template: Template) => void }) {
  const user = useMe().home_id;
  const [search, setSearch] = useState("");
  const [cursor, setCursor] = useState<string>();
  const [recent, setRecent] = useRemembered<string[]>(`recentTemplates.${user}`, []);
  const [favourites, setFavourites] = useRemembered<string[]>(`favouriteTemplates.${user}`, []);
  const found = useTemplateSearch(search);
  const sectionOf = ({ id, author }: Template) =>
    [favourites.includes(id), recent.includes(id), author !== null, true].indexOf(true);
  const shown = (found.data ?? []).toSorted(
    (a, b) => sectionOf(a) - sectionOf(b) || recent.indexOf(a.id) - recent.indexOf(b.id),
  );
  const current = shown.find(({ id }) => id === cursor) ?? shown.at(0);

  function pick(template: Template) {
    setRecent([template.id, ...without(recent, template.id)].slice(0, MAX_RECENT));
    leaveDialog();
    onPick(template);
  }

  async function onKeyDown(event: KeyboardEvent) {
    const step = { ArrowUp: -1, ArrowDown: 1 }[event.key];
    if (!step && event.key !== "Enter") return;
    event.preventDefault();
    if (step) return current && setCursor(shown.at((shown.indexOf(current) + step) % shown.length)!.id);
    const input = event.currentTarget;
    // What is listed may still be the answer to fewer letters.
    const chosen = found.isPlaceholderData || !found.data ? (await found.refetch()).data?.at(0) : current;
    if (chosen && input.isConnected) pick(chosen);
  }

  return (
    <InstantDialog title="Add from a template" className="template-browser" onClose={leaveDialog}>
      <div className="template-split">
        <div className="template-list">
          <InputGroup
            autoFocus
            leftIcon="search"
            placeholder="Search name, description, tags and author"
            maxLength={255}
            value={search}
            onValueChange={setSearch}
            onKeyDown={onKeyDown}
          />
          <div role="listbox" aria-label="Templates">
            {shown.map((template, at) => (
              <Fragment key={template.id}>
                {(!at || sectionOf(shown[at - 1]) !== sectionOf(template)) && <h6>{SECTIONS[sectionOf(template)]}</h6>}
                <div
                  ref={template === current ? keepInView : undefined}
                  role="option"
                  aria-label={template.title}
                  aria-selected={template === current}
                  onClick={() => setCursor(template.id)}
                  onDoubleClick={() => pick(template)}
                >
                  <div className="ellipsis">{template.title}</div>
                  <div className="ellipsis muted">{template.content.description}</div>
                </div>
              </Fragment>
            ))}
          </div>
        </div>
        {current ? (
          <Details
            template={current}
            isFavourite={favourites.includes(current.id)}
            onStar={(starred) => {
              setCursor(current.id);
              setFavourites([...without(favourites, current.id), ...(starred ? [current.id] : [])]);
            }}
          />
        ) : found.error ? (
          <Failed error={found.error} retry={found.refetch} />
        ) : (
          found.data && <NonIdealState icon="search" description="No template matches." />
        )}
      </div>
      <DialogFooter
        actions={
          <>
            <Button text="Cancel" onClick={leaveDialog} />
            <GuardedButton
              intent="primary"
              text="Add"
              whyNot={!current && "Choose a template."}
              onClick={() => pick(current!)}
            />
          </>
        }
      />
    </InstantDialog>
  );
}

function Details({
  template,
  isFavourite,
  onStar,
}: {
  template: Template;
  isFavourite: boolean;
  onStar: (starred: boolean) => void;
}) {
  const { id, title, version, author, content } = template;
  return (
    <div className="template-details">
      <div className="row">
        <b className="ellipsis">
          {author === null ? title : <Link to={urlOf({ id, kind: "template" })}>{title}</Link>}
        </b>
        <span className="grow muted">
          v{version} {author && `by ${author}`}
        </span>
        <Button
          size="small"
          variant="minimal"
          icon={isFavourite ? "star" : "star-empty"}
          aria-label="Favourite"
          aria-pressed={isFavourite}
          onClick={() => onStar(!isFavourite)}
        />
      </div>
      {content.description && <div>{content.description}</div>}
      <div className="row template-tags">
        {content.tags.map((tag, at) => (
          <Tag key={at} minimal round>
            {tag}
          </Tag>
        ))}
      </div>
      <div className="template-tags row">
        {content.parameters.map((parameter) => (
          <Tag key={parameter.name} minimal intent="primary" htmlTitle={PARAMETER_TYPES[parameter.type]}>
            {titleOf(parameter)}
          </Tag>
        ))}
      </div>
      {content.steps.map((step) => (
        <section key={step.name}>
          <span className="muted">
            {step.name} · {LANGUAGE_NAMES[step.language]}
          </span>
          <CodeEditor readOnly value={wholeCode(step)} language={step.language} label={`Code of ${step.name}`} />
        </section>
      ))}
    </div>
  );
}
