import { ContextMenuPopover, Menu } from "@blueprintjs/core";
import { type ReactNode, useEffect } from "react";
import { create } from "zustand";

import { useDark } from "../ui/theme";

const usePopup = create<{ popup: { left: number; top: number; items: ReactNode } | null }>(() => ({ popup: null }));
const close = () => usePopup.setState({ popup: null });

/** One menu serves every node, so that a node costs no popover of its own. */
export function openPopup({ clientX, clientY }: { clientX: number; clientY: number }, items: ReactNode) {
  usePopup.setState({ popup: { left: clientX, top: clientY, items } });
}

export function openPopupBelow(element: Element, items: ReactNode) {
  const { left, bottom } = element.getBoundingClientRect();
  openPopup({ clientX: left, clientY: bottom + 2 }, items);
}

export function Popup() {
  const popup = usePopup((state) => state.popup);
  const dark = useDark();
  useEffect(() => close, []);
  if (!popup) return null;
  const menu = <Menu size="small">{popup.items}</Menu>;
  return <ContextMenuPopover isOpen isDarkTheme={dark} targetOffset={popup} onClose={close} content={menu} />;
}
