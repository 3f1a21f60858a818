import { Play } from "lucide-react";
import type { ReactNode } from "react";

export function StartButton({ busy, disabled }: { busy: boolean; disabled: boolean }): ReactNode {
  return (
    <button className="primary" aria-busy={busy} disabled={disabled}>
      <Play />
      Start run
    </button>
  );
}
