/** A device offers each model as PROVIDER/NAME, and after all those as NAME alone, which may have a slash too. This returns the former. */
export function fullNames(offered: string[]): string[] {
  const explained = new Set<string>();
  const last = offered.findIndex((model, i) => {
    explained.add(model.slice(model.indexOf("/") + 1));
    return offered.slice(i + 1).every((later) => explained.has(later));
  });
  return offered.slice(0, last + 1);
}
