import { useLayoutEffect, useRef } from "preact/hooks";
import { t } from "../texts/chat";
import { Button } from "../ui/Button";

/** Takes the place of a message's actions, and their focus, while its recall can be undone. */
export function Recalling({ onUndo }: { onUndo: () => void }) {
  const element = useRef<HTMLParagraphElement>(null);
  useLayoutEffect(() => element.current?.closest("article")?.focus({ preventScroll: true }), []);
  return (
    <p class="row message-note" role="status" ref={element}>
      {t.recalling}
      <Button small onClick={onUndo}>
        {t.undo}
      </Button>
    </p>
  );
}
