import { Tab, Tabs } from "@blueprintjs/core";
import { type ReactNode, useId } from "react";

interface Props<Id> {
  label: string;
  tabs: { id: Id; title: string; count?: number }[];
  tab: Id;
  onChange: (tab: Id) => void;
  children: ReactNode;
}

export function TabbedPane<Id extends string>({ label, tabs, tab, onChange, children }: Props<Id>) {
  return (
    <section className="node-pane" aria-label={label}>
      <Tabs id={useId()} animate={false} selectedTabId={tab} onChange={(id) => onChange(id as Id)}>
        {tabs.map(({ id, title, count }) => (
          <Tab key={id} id={id} title={title} tagContent={count || undefined} tagProps={{ round: true }} />
        ))}
      </Tabs>
      <div className="node-pane-body" role="tabpanel" aria-label={tabs.find(({ id }) => id === tab)?.title}>
        {children}
      </div>
    </section>
  );
}
