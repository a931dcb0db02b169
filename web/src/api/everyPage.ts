export interface Page<T> {
  items: T[];
  next: string | null;
}

export type Fetch<T> = (cursor?: string) => Promise<Page<T>>;

export async function everyPage<T>(fetch: Fetch<T>, cursor?: string): Promise<T[]> {
  const { items, next } = await fetch(cursor);
  return next ? [...items, ...(await everyPage(fetch, next))] : items;
}
