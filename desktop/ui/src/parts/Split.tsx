import type { ReactNode } from "react";
import { Group, Panel, Separator, useDefaultLayout } from "react-resizable-panels";
import { useWide } from "./hooks";

/** Two panes, side by side if there is room. Where the person puts the line between them is remembered by `name`. */
export function Split({ name, first, second }: { name: string; first: ReactNode; second: ReactNode }): ReactNode {
  const orientation = useWide() ? "horizontal" : "vertical";
  const { defaultLayout, onLayoutChanged } = useDefaultLayout({ id: `${name} ${orientation}` });
  return (
    <Group
      className="split"
      orientation={orientation}
      defaultLayout={defaultLayout}
      onLayoutChanged={onLayoutChanged}
      disableCursor
    >
      <Panel id="first" className="pane" defaultSize="46%" minSize="15%">
        {first}
      </Panel>
      <Separator className="divider" aria-label="Resize the panel" />
      <Panel id="second" className="pane" minSize="30%">
        {second}
      </Panel>
    </Group>
  );
}
