import { SearchX } from "lucide-preact";
import type { ComponentChildren } from "preact";
import { useState } from "preact/hooks";
import type { Fetch, Page } from "../../api/everyPage";
import { type Load, useLoad } from "../../api/useLoad";
import { Button } from "../../ui/Button";
import { Empty, Loaded } from "../../ui/states";
import { words } from "./texts";

const MOST_EMPTY_PAGES = 5;

export interface Pages<T> extends Load<Page<T>> {
  more: () => Promise<void>;
}

export function usePages<T>(fetch: Fetch<T>, key: string): Pages<T> {
  const first = useLoad(() => filled(fetch), key);
  const [grown, setGrown] = useState<{ from: Page<T>; to: Page<T> }>();
  const data = grown && grown.from === first.data ? grown.to : first.data;
  async function more() {
    if (!(first.data && data?.next)) return;
    const { items, next } = await filled(fetch, data.next);
    setGrown({ from: first.data, to: { items: [...data.items, ...items], next } });
  }
  return { ...first, data, more };
}

interface Props<T> {
  pages: Pages<T>;
  empty: ComponentChildren;
  children: (items: T[]) => ComponentChildren;
}

export function Paged<T>({ pages, empty, children }: Props<T>) {
  return (
    <Loaded load={pages}>
      {({ items, next }) => (
        <>
          {items.length ? children(items) : next ? <Empty icon={SearchX} title={words.noMatchYet} /> : empty}
          {next && (
            <div class="console-more">
              <Button onClick={pages.more}>{items.length ? words.more : words.further}</Button>
            </div>
          )}
        </>
      )}
    </Loaded>
  );
}

/** The server reads only so much for a page, so a narrow filter can leave one empty. */
async function filled<T>(fetch: Fetch<T>, cursor?: string, tries = MOST_EMPTY_PAGES): Promise<Page<T>> {
  const page = await fetch(cursor);
  return page.items.length || !page.next || tries <= 1 ? page : filled(fetch, page.next, tries - 1);
}
