import type { Schemas } from "../../api/client";
import { localised } from "../../preferences/language";

type Call = Schemas["ToolCall"];

const progress = localised<Record<Call["progress"], string>>(
  {
    pending: "Not called",
    awaits_approval: "Awaits approval",
    not_permitted: "Not permitted",
    started: "Called, outcome unknown",
    returned: "Returned",
  },
  {
    pending: "未调用",
    awaits_approval: "等待批准",
    not_permitted: "未获批准",
    started: "已调用，结果未知",
    returned: "已返回",
  },
);

const t = localised(
  {
    calls: "Tool calls",
    whole: (tool: string) => `The whole call of ${tool}`,
  },
  {
    calls: "工具调用",
    whole: (tool: string) => `对 ${tool} 的完整调用`,
  },
);

const TONES = { pending: "", awaits_approval: "warning", not_permitted: "danger", started: "warning", returned: "" };

export function AwaitedCall({ calls }: { calls: Call[] }) {
  const call = calls.find(({ progress }) => progress === "awaits_approval");
  if (!call) return null;
  return (
    <details>
      <summary>{t.whole(call.tool)}</summary>
      <Arguments call={call} />
    </details>
  );
}

export function ToolCalls({ calls }: { calls: Call[] }) {
  if (calls.length === 0) return null;
  return (
    <div class="panel stack">
      <h3>{t.calls}</h3>
      <ol class="console-calls" aria-label={t.calls}>
        {calls.map((call, index) => {
          const title = (
            <>
              <span class="mono">{call.tool}</span> <span class="muted">{call.bot}</span>{" "}
              <span class={`badge ${TONES[call.progress]}`}>{progress[call.progress]}</span>
            </>
          );
          return (
            <li key={index}>
              {call.arguments === null ? (
                title
              ) : (
                <details>
                  <summary>{title}</summary>
                  <Arguments call={call} />
                </details>
              )}
            </li>
          );
        })}
      </ol>
    </div>
  );
}

/** A character that would hide or reorder others is spelt out. */
function Arguments({ call }: { call: Call }) {
  const spelt = (character: string) => `\\u{${character.codePointAt(0)?.toString(16)}}`;
  return <pre class="console-command">{call.arguments?.replace(/(?!\n)[\p{Cc}\p{Cf}\p{Zl}\p{Zp}]/gu, spelt)}</pre>;
}
