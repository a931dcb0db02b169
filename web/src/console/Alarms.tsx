import { api, ok, type Schemas } from "../api/client";
import { useLoad } from "../api/useLoad";
import { localised } from "../preferences/language";
import { ago } from "./parts/figures";

const meanings = localised<Record<Schemas["Alarm"]["name"], string>>(
  {
    ApiErrors: "Webhooks or API requests have failed.",
    Errors: "Threadcrew has logged an error, timed out or crashed.",
    FailedExecutions: "A task's execution has failed.",
    SweeperSilent: "The job that restarts stuck work (the sweeper) has not run for ten minutes.",
    DeadLetters: "Posting to a conversation has failed ten times.",
    Undeliverable: "A platform has refused a message, which will not be sent again.",
    ListenerAway: "A chat platform's listener has not reported for 15 minutes.",
    MonthlyCap: "Models have used at least 80% of the monthly cap.",
  },
  {
    ApiErrors: "Webhook 或 API 请求失败。",
    Errors: "Threadcrew 记录了错误、超时或崩溃。",
    FailedExecutions: "一个任务的执行失败了。",
    SweeperSilent: "负责恢复卡住工作的巡检程序有十分钟没有运行。",
    DeadLetters: "一个对话的消息连续十次发送失败。",
    Undeliverable: "平台拒绝了一条消息，它不会再被重发。",
    ListenerAway: "某个聊天平台的监听程序有 15 分钟没有回报。",
    MonthlyCap: "模型用量已达到每月上限的 80% 以上。",
  },
);

const t = localised(
  {
    alarm: (name: string) => `Alarm: ${name}.`,
    on: (when: string) => `It began ${when}, and is still on.`,
    ended: (when: string) => `It ended ${when}.`,
  },
  {
    alarm: (name: string) => `告警：${name}。`,
    on: (when: string) => `${when}触发，仍未解除。`,
    ended: (when: string) => `已于${when}解除。`,
  },
);

/** Above every page of an owner's. */
export function Alarms() {
  const { data } = useLoad(() => ok(api.GET("/api/v1/alarms")));
  return (
    <>
      {data?.alarms.map(({ name, rang_at, ended_at }) => (
        <p key={name} class="console-note" role="status">
          <strong>{t.alarm(name)}</strong> {meanings[name]} {ended_at ? t.ended(ago(ended_at)) : t.on(ago(rang_at))}
        </p>
      ))}
    </>
  );
}
