/** The browser's or the tab's storage as JSON. If it is refused or full, a value lasts as long as the page. */

type Store = "localStorage" | "sessionStorage";

export function recall<T>(key: string, store: Store = "localStorage"): T | undefined {
  try {
    return JSON.parse(window[store].getItem(key) ?? "null") ?? undefined;
  } catch {
    return undefined;
  }
}

export function recallAll<T>(prefix: string): T[] {
  return keysUnder(prefix).flatMap((key) => recall<T>(key) ?? []);
}

/** Returns whether the storage has taken it. */
export function remember(key: string, value: unknown, store: Store = "localStorage"): boolean {
  try {
    if (value === undefined) window[store].removeItem(key);
    else window[store].setItem(key, JSON.stringify(value));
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
