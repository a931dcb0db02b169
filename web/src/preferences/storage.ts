/** `localStorage` as JSON. A browser may refuse it, or have no room left; then a value lasts as long as the page. */

export function recall<T>(key: string): T | undefined {
  try {
    return JSON.parse(localStorage.getItem(key) ?? "null") ?? undefined;
  } catch {
    return undefined;
  }
}

export function recallAll<T>(prefix: string): T[] {
  return keysUnder(prefix).flatMap((key) => recall<T>(key) ?? []);
}

/** Returns whether the storage has taken it. */
export function remember(key: string, value: unknown): boolean {
  try {
    if (value === undefined) localStorage.removeItem(key);
    else localStorage.setItem(key, JSON.stringify(value));
    return true;
  } catch {
    return false;
  }
}

export function forgetAll(prefix: string, except?: string): void {
  for (const key of keysUnder(prefix)) if (!(except && key.startsWith(except))) remember(key, undefined);
}

function keysUnder(prefix: string): string[] {
  try {
    return Object.keys(localStorage).filter((key) => key.startsWith(prefix));
  } catch {
    return [];
  }
}
