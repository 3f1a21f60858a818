import { Copy } from "lucide-react";
import type { ReactNode } from "react";
import { encode } from "uqr";
import { host } from "../api/host";
import { toast } from "./Toasts";
import { Tool } from "./Tool";

export const copy = (text: string): void => void host.copy(text).then(() => toast("Copied"), toast);

export function Copyable({ text, what }: { text: string; what: string }): ReactNode {
  return (
    <div className="copyable">
      <code>{text}</code>
      <Tool icon={Copy} label={`Copy the ${what}`} onClick={() => copy(text)} />
    </div>
  );
}

export function QR({ text }: { text: string }): ReactNode {
  const { size, data } = encode(text, { border: 4 });
  const modules = data.flatMap((row, y) => row.map((dark, x) => (dark ? `M${x} ${y}h1v1h-1z` : "")));
  return (
    <svg className="qr" viewBox={`0 0 ${size} ${size}`} shapeRendering="crispEdges">
      <title>QR code</title>
      <path d={modules.join("")} />
    </svg>
  );
}

/** Warns that an address is of no use to another machine. */
export function LoopbackNote({ url }: { url: string }): ReactNode {
  return (
    /^(localhost|127\.[\d.]+|\[::1\])$/.test(new URL(url).hostname) && (
      <p className="note">
        This gateway can be reached from its own machine only. For others, start it with{" "}
        <code>axcrew up --url https://HOST:8765</code>.
      </p>
    )
  );
}
