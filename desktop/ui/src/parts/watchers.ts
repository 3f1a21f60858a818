/** Those who want to know of changes to some state outside React. `watch` is for `useSyncExternalStore`. */
export function watchers(): { watch: (changed: () => void) => () => void; notify: () => void } {
  const all = new Set<() => void>();
  return {
    watch(changed) {
      all.add(changed);
      return () => all.delete(changed);
    },
    notify: () => all.forEach((changed) => changed()),
  };
}
