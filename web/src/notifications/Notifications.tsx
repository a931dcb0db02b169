import { localised } from "../preferences/language";
import { Section } from "../ui/List";
import { toast } from "../ui/toasts";
import { canNotify, chooseNotifications, notifies } from "./notifying";

const t = localised(
  {
    title: "Notifications",
    wanted: "Notify me of mentions and approvals, while Threadcrew is open in this browser",
    blocked: "The browser blocks notifications. Allow them in its settings for this site.",
  },
  {
    title: "通知",
    wanted: "Threadcrew 在此浏览器中打开时，有提及和审批就通知我",
    blocked: "浏览器阻止了通知。请在此网站的设置中允许通知。",
  },
);

export function Notifications() {
  async function choose(box: HTMLInputElement) {
    if (await chooseNotifications(box.checked)) return;
    box.checked = false;
    toast(t.blocked, "error");
  }

  return (
    canNotify && (
      <Section title={t.title}>
        <label class="panel row">
          <input type="checkbox" checked={notifies.value} onChange={(event) => choose(event.currentTarget)} />
          {t.wanted}
        </label>
      </Section>
    )
  );
}
