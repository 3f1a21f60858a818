import type { LucideIcon } from "lucide-react";
import type { ReactNode } from "react";

interface Props {
  icon: LucideIcon;
  label: string;
  /** Is given for a switch. */
  pressed?: boolean;
  busy?: boolean;
  /** Whether each of several quick clicks counts. */
  repeats?: boolean;
  onClick: () => void;
}

/** A button that is only an icon. */
export function Tool({ icon: Icon, label, pressed, busy, repeats = pressed !== undefined, onClick }: Props): ReactNode {
  return (
    <button
      type="button"
      className="quiet"
      aria-label={label}
      title={label}
      aria-pressed={pressed}
      aria-busy={busy}
      data-repeats={repeats || undefined}
      onClick={onClick}
    >
      <Icon />
    </button>
  );
}
