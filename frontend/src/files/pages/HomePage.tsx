import { NonIdealState } from "@blueprintjs/core";
import { Link } from "react-router";

import { useMe } from "../../api/me";
import { KindIcon } from "../../resources/KindIcon";
import { KINDS, locationOf, urlOf } from "../../resources/kinds";
import { type ListingQuery, useListing } from "../../resources/useListing";
import { Page } from "../../shell/Page";
import { relativeTime } from "../../ui/time";
import { Browser } from "../browser/Browser";
import { ImportWorkbookButton, NewProjectButton, NewWorkbookButton } from "../browser/NewMenu";

const CARDS = 4;

export function HomePage() {
  const me = useMe();
  return (
    <Page>
      <div className="home-top">
        <div className="row">
          <h1 className="grow ellipsis">Welcome, {me.full_name || me.username}</h1>
          <ImportWorkbookButton folderId={me.home_id} />
          <NewProjectButton />
          <NewWorkbookButton folderId={me.home_id} />
        </div>
        <Cards
          title="Recent workbooks"
          all="/recent"
          query={{ place: "recent", kinds: ["workbook"], order: "-time" }}
        />
        <Cards title="Projects" all="/projects" query={{ place: "projects", order: "-time" }} />
      </div>
      <Browser
        heading="All workbooks"
        query={{ place: "all", kinds: ["workbook"], order: "-time" }}
        empty={
          <NonIdealState
            icon={KINDS.workbook.icon}
            title="Start with a workbook"
            description="Choose New workbook, bring in a file or a database's table, and shape it step by step in Python and SQL. It stays private until you share it or move it into a project."
          />
        }
      />
    </Page>
  );
}

function Cards({ title, all, query }: { title: string; all: string; query: ListingQuery }) {
  const { items, more } = useListing({ ...query, limit: CARDS });
  if (items.length === 0) return null;
  return (
    <section aria-label={title}>
      <div className="row">
        <h2 className="grow">{title}</h2>
        {more && <Link to={all}>Show all</Link>}
      </div>
      <div className="home-cards">
        {items.map((item) => (
          <Link key={item.id} to={urlOf(item)} className="home-card row">
            <KindIcon of={item} size={20} />
            <div className="grow">
              <div className="ellipsis">{item.name}</div>
              <div className="muted ellipsis">
                {item.visited_at
                  ? [relativeTime(item.visited_at), locationOf(item)].filter(Boolean).join(" · ")
                  : `Your role: ${item.role}`}
              </div>
            </div>
          </Link>
        ))}
      </div>
    </section>
  );
}
