import { useEffect } from "preact/hooks";
import { api, me, ok } from "../api/client";
import { useLoad } from "../api/useLoad";
import { Markdown } from "../markdown/Markdown";
import { recall, remember } from "../preferences/storage";
import type { Room } from "../state/rooms";
import { isOffline, isVisible } from "../sync/live";
import { isNarrow } from "../ui/screen";
import { t } from "./texts";
import "./welcome.css";

const OPEN = "first-steps-open";

/** For an owner, in their own room, while the demo model answers. */
export function FirstSteps({ room }: { room: Room }) {
  return room.kind === "own" && me.value?.owner ? <Steps last={room.last} /> : null;
}

function Steps({ last }: { last: number }) {
  const { data, reload } = useLoad(() => ok(api.GET("/api/v1/first-steps")));
  const isDue = data && !data.has_model;
  // Nothing announces a new configuration. It may have come while the owner was away, or before a new answer.
  useEffect(() => {
    if (isDue && isVisible.value && !isOffline.value) reload();
  }, [last, isVisible.value, isOffline.value]);
  if (!isDue) return null;
  return (
    <details
      class="first-steps"
      open={recall<boolean>(OPEN) ?? !isNarrow.value}
      onToggle={(event) => remember(OPEN, event.currentTarget.open)}
    >
      <summary>{t.demo}</summary>
      <ol>
        {[...t.steps, ...(data.has_platform ? [] : [t.platform])].map((step) => (
          <li key={step}>
            <Markdown text={step} />
          </li>
        ))}
      </ol>
      <Markdown text={t.onAws} />
    </details>
  );
}
