import { useLayoutEffect, useRef, useState } from "preact/hooks";

const NEAR_END_PX = 40;
const NEAR_EDGE_PX = 400;

interface Options {
  /** The list ends with the room's newest message, so the view may follow it. */
  isLive: boolean;
  onNearTop: () => void;
  onNearBottom: () => void;
}

/**
 * Keeps the view where the reader has left it while the content changes: at the end, or else on the message that they
 * are reading. Not every browser anchors scrolling by itself.
 */
export function useScrolling(options: Options) {
  const scroller = useRef<HTMLDivElement>(null);
  const latest = useRef(options);
  const anchor = useRef<{ element: HTMLElement; top: number }>(undefined);
  const settledAt = useRef(0);
  const [isAtEnd, setAtEnd] = useState(true);
  /** The id of the last message that was in view when the reader last moved. */
  const [seen, setSeen] = useState(0);
  latest.current = options;

  function settle() {
    const [view, held] = [scroller.current, anchor.current];
    if (!view) return;
    if (!held) view.scrollTop = view.scrollHeight;
    else if (held.element.isConnected && held.element.offsetTop !== held.top) {
      view.scrollTop += held.element.offsetTop - held.top;
      held.top = held.element.offsetTop;
    }
    settledAt.current = view.scrollTop;
  }

  function takeBearings(view: HTMLElement) {
    const follows = latest.current.isLive && below(view) < NEAR_END_PX;
    const rows = [...view.querySelectorAll("article")];
    const element = rows.find((each) => each.offsetTop + each.offsetHeight > view.scrollTop);
    const last = rows.findLast((each) => each.offsetTop + NEAR_END_PX < view.scrollTop + view.clientHeight);
    setSeen(Number(last?.id.replace("message-", "") ?? 0));
    anchor.current = follows || !element ? undefined : { element, top: element.offsetTop };
    settledAt.current = view.scrollTop;
    setAtEnd(follows);
  }

  function onScroll() {
    const view = scroller.current;
    if (!view || view.scrollTop === settledAt.current) return;
    takeBearings(view);
    if (view.scrollTop < NEAR_EDGE_PX) latest.current.onNearTop();
    if (below(view) < NEAR_EDGE_PX) latest.current.onNearBottom();
  }

  function toEnd() {
    anchor.current = undefined;
    setAtEnd(true);
    settle();
  }

  function toMessage(element: HTMLElement) {
    const view = scroller.current;
    if (!view) return;
    view.scrollTop = element.offsetTop - view.clientHeight / 3;
    takeBearings(view);
  }

  useLayoutEffect(settle);
  useLayoutEffect(() => {
    const observer = new ResizeObserver(settle);
    for (const element of [scroller.current, scroller.current?.firstElementChild]) element && observer.observe(element);
    return () => observer.disconnect();
  }, []);

  return { scroller, isAtEnd, seen, onScroll, toEnd, toMessage };
}

const below = (view: HTMLElement) => view.scrollHeight - view.scrollTop - view.clientHeight;
