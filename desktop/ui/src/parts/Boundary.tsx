import { Component, type ReactNode } from "react";
import { Failure } from "./Page";

/** Keeps a fault in one part of the screen from blanking the rest. */
export class Boundary extends Component<{ instead?: ReactNode; children: ReactNode }, { error?: Error }> {
  override state: { error?: Error } = {};

  static getDerivedStateFromError(cause: unknown): { error: Error } {
    return { error: new Error(`this could not be shown (${String(cause)}). Reload the page to try again.`) };
  }

  override render(): ReactNode {
    return this.state.error ? (this.props.instead ?? <Failure error={this.state.error} />) : this.props.children;
  }
}
