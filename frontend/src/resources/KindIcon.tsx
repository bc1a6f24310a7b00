import { Icon } from "@blueprintjs/core";

import { KINDS } from "./kinds";

export const KindIcon = ({ kind, size = 14 }: { kind: string; size?: number }) => (
  <Icon icon={KINDS[kind].icon} color={KINDS[kind].color} size={size} />
);
