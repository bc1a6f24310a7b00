import { Icon } from "@blueprintjs/core";

import { type OfKind, shownKind } from "./kinds";

export const KindIcon = ({ of, size = 14 }: { of: OfKind; size?: number }) => (
  <Icon icon={shownKind(of).icon} color={shownKind(of).color} size={size} />
);
