import { useEffect, useEffectEvent, useLayoutEffect, useState, useSyncExternalStore, type RefObject } from "react";

/** Returns the time, renewed every `interval` milliseconds, or never if that is 0. */
export function useNow(interval: number): number {
  const [now, setNow] = useState(Date.now);
  useEffect(() => {
    if (interval === 0) return;
    const timer = setInterval(() => setNow(Date.now()), interval);
    return () => clearInterval(timer);
  }, [interval]);
  return now;
}

/** Returns `value` as it was when it last stood still for `delay` milliseconds. */
export function useSettled<T>(value: T, delay: number): T | undefined {
  const [settled, setSettled] = useState<T>();
  useEffect(() => {
    const timer = setTimeout(() => setSettled(value), delay);
    return () => clearTimeout(timer);
  }, [value, delay]);
  return settled;
}

/** Says whether a key may be a shortcut: it is not while a person types, holds it down, or has a dialog open. */
export function isPlainKey(e: KeyboardEvent): boolean {
  const typing =
    e.target instanceof Element && e.target.closest("input:not([type=radio], [type=checkbox]), textarea, select");
  return !(typing || e.repeat || e.ctrlKey || e.metaKey || e.altKey || document.querySelector("dialog[open]"));
}

/** Binds single keys, in either case. */
export function useKeys(bindings: Record<string, (() => void) | false | undefined>): void {
  const pressed = useEffectEvent((e: KeyboardEvent) => {
    const action = isPlainKey(e) && bindings[e.key.toLowerCase()];
    if (!action) return;
    e.preventDefault();
    action();
  });
  // A plain effect could run after the first paint, and miss a key that is pressed on sight.
  useLayoutEffect(() => {
    addEventListener("keydown", pressed);
    return () => removeEventListener("keydown", pressed);
  }, []);
}

export interface Viewport {
  top: number;
  left: number;
  width: number;
  height: number;
}

/** Returns the part of a scrolling element's content that can be seen. */
export function useViewport(ref: RefObject<HTMLElement | null>): Viewport {
  const [viewport, setViewport] = useState<Viewport>({ top: 0, left: 0, width: 0, height: 0 });
  useLayoutEffect(() => {
    const element = ref.current;
    if (!element) return;
    const measure = (): void =>
      setViewport({
        top: element.scrollTop,
        left: element.scrollLeft,
        width: element.clientWidth,
        height: element.clientHeight,
      });
    measure();
    const observer = new ResizeObserver(measure);
    observer.observe(element);
    element.addEventListener("scroll", measure, { passive: true });
    return () => {
      observer.disconnect();
      element.removeEventListener("scroll", measure);
    };
  }, [ref]);
  return viewport;
}

function media(query: string): () => boolean {
  const list = matchMedia(query);
  function watch(changed: () => void): () => void {
    list.addEventListener("change", changed);
    return () => list.removeEventListener("change", changed);
  }
  return function useMatch() {
    return useSyncExternalStore(watch, () => list.matches);
  };
}

export const usePhone: () => boolean = media("(width < 760px)");
export const useWide: () => boolean = media("(width >= 1100px)");
export const useTouch: () => boolean = media("(pointer: coarse)");
