import { useEffect, useState } from "react";
import { setParams, usePlace } from "../router";

/** The text of a field that is kept in the address. That follows once typing pauses, since Safari limits how often it may change. */
export function useTyped(name: string): [text: string, onChange: (text: string) => void] {
  const kept = usePlace().query.get(name) ?? "";
  const [typed, setTyped] = useState<string>();
  useEffect(() => {
    if (typed === undefined) return;
    const timer = setTimeout(() => {
      setParams({ [name]: typed });
      setTyped(undefined);
    }, 150);
    return () => clearTimeout(timer);
  }, [name, typed]);
  return [typed ?? kept, setTyped];
}
